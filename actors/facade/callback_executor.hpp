#pragma once

#include <functional>
#include <mutex>

namespace roomhost {

/// The way to where a host's handlers run. Any thread may use it, also when that place has gone.
class CallbackExecutor {
public:
  using Job = std::function<void()>;

  /// `post` has a job run later, outside any actor, in the order given.
  explicit CallbackExecutor(std::function<void(Job)> post) : post_{std::move(post)} {}

  /// False once it is shut.
  bool post(Job job) {
    const std::lock_guard lock{mutex_};
    if (post_)
      post_(std::move(job));
    return post_ != nullptr;
  }

  /// When this returns, no thread is still posting.
  void shut() {
    const std::lock_guard lock{mutex_};
    post_ = nullptr;
  }

private:
  std::mutex mutex_;
  std::function<void(Job)> post_;
};

} // namespace roomhost
