#pragma once

#include <roomhost/transport/alarm.hpp>

namespace roomhost::serve {

/// Has all threads share one heap, since glibc can shrink no other on request. It must come before
/// the first thread.
void use_one_heap();

/// Gives free memory back to the system. glibc keeps a large buffer for the next, which makes that
/// much cheaper, but by itself it returns none that lies below a small block still in use.
class HeapTrimmer {
public:
  explicit HeapTrimmer(boost::asio::io_context& loop) : alarm_{loop} {}

  /// Call it after each handler of the loop. A node that does nothing is not woken.
  void after_handler();

private:
  void look();

  Alarm alarm_;
  std::chrono::nanoseconds period_{};
  bool armed_ = false;
  bool has_just_looked_ = false;
  /// There was much to give back at the last look too.
  bool was_wasteful_ = false;
  /// What no trim could give back, in bytes.
  std::int64_t least_waste_ = 0;
};

} // namespace roomhost::serve
