#include <roomhost/node/commands/serve/heap.hpp>

#include <algorithm>
#include <fstream>
#include <utility>

#include <malloc.h>
#include <unistd.h>

namespace roomhost::serve {
namespace {

constexpr std::int64_t waste_worth_trimming = std::int64_t{4} * 1024 * 1024;
constexpr std::chrono::nanoseconds shortest_look_period = Millis{200};
constexpr std::chrono::nanoseconds longest_look_period = Millis{2000};
/// A look walks all free blocks, and may take one part in this many of the time.
constexpr int look_time_ratio = 200;

/// Anonymous memory that is resident, less what is allocated. Nothing if descriptors have run out.
std::optional<std::int64_t> wasted_bytes() {
  std::int64_t mapped = 0;
  std::int64_t resident = 0;
  std::int64_t of_files = 0;
  if (!(std::ifstream{"/proc/self/statm"} >> mapped >> resident >> of_files))
    return std::nullopt;
  const auto heap = mallinfo2();
  return (resident - of_files) * getpagesize() -
         static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

} // namespace

void use_one_heap() {
  mallopt(M_ARENA_MAX, 1);
}

void HeapTrimmer::after_handler() {
  if (armed_ || (std::exchange(has_just_looked_, false) && !was_wasteful_))
    return;
  alarm_.set(std::max(period_, shortest_look_period), [this] {
    armed_ = false;
    has_just_looked_ = true;
    look();
  });
  armed_ = true;
}

/// It takes two looks to trim, so that a buffer that is reused all the time mostly stays.
void HeapTrimmer::look() {
  const auto began = std::chrono::steady_clock::now();
  const auto waste = wasted_bytes();
  period_ =
      std::min((std::chrono::steady_clock::now() - began) * look_time_ratio, longest_look_period);
  least_waste_ = std::min(least_waste_, waste.value_or(least_waste_));
  const bool wasteful = !waste || *waste > least_waste_ + waste_worth_trimming;
  if (!std::exchange(was_wasteful_, wasteful) || !wasteful)
    return;
  malloc_trim(0);
  least_waste_ = wasted_bytes().value_or(0);
  was_wasteful_ = false;
}

} // namespace roomhost::serve
