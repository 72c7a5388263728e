#pragma once

#include <functional>

namespace roomhost {

/// Goes with a message that is not a request, and answers its sender if the receiver dies without
/// having taken it. For a request CAF does the same.
class Bounce {
public:
  explicit Bounce(std::function<void()> answer) : answer_{std::move(answer)} {}
  ~Bounce() {
    if (answer_)
      answer_();
  }
  Bounce(const Bounce&) = delete;
  Bounce& operator=(const Bounce&) = delete;

  void cancel() { answer_ = nullptr; }

private:
  std::function<void()> answer_;
};

} // namespace roomhost
