#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <memory>

namespace roomhost {

/// Lets any thread hold an object that only the loop's thread may touch or destroy. An action gets
/// a `shared_ptr` to the object, which it may keep on the loop.
template <class T>
class LoopOwned {
public:
  LoopOwned(boost::asio::io_context& loop, std::shared_ptr<T> object)
      : loop_{loop}, object_{std::move(object)} {}
  ~LoopOwned() {
    boost::asio::post(loop_, [last = std::move(object_)] {});
  }
  LoopOwned(const LoopOwned&) = delete;
  LoopOwned& operator=(const LoopOwned&) = delete;

  /// At once, when this is the loop's thread.
  template <class Action>
  void dispatch(Action action) const {
    if (!loop_.get_executor().running_in_this_thread())
      return post(std::move(action));
    const auto object = object_; // The action may destroy this.
    action(object);
  }

  /// Never before this returns.
  template <class Action>
  void post(Action action) const {
    boost::asio::post(loop_,
                      [object = object_, action = std::move(action)]() mutable { action(object); });
  }

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<T> object_;
};

} // namespace roomhost
