#include <roomhost/transport/guard/meter.hpp>

#include <roomhost/transport/guard/descriptor_passing.hpp>
#include <roomhost/transport/guard/tree_memory.hpp>

#include <algorithm>

#include <linux/sockios.h>
#include <sys/ioctl.h>

namespace roomhost::guard {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds shortest_pause{50};
constexpr milliseconds longest_pause{200};
/// More than one core can fill.
constexpr std::size_t bytes_filled_in_a_millisecond = std::size_t{4} << 20;
/// So that measuring takes at most a twentieth of a core.
constexpr int pause_for_work = 19;
/// `bwrap`, and the init that it runs inside.
constexpr std::size_t sandbox_processes = 2;

Clock::duration processor_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + Clock::duration{time.tv_nsec};
}

/// Whether `bytes` is enough more than `base` to tell of.
bool is_well_above(std::size_t bytes, std::size_t base) {
  return bytes > base + std::max(base / 64, std::size_t{256} << 10);
}

/// If roomhost has read all that it was sent. A guard that waited to write would miss its lease.
bool is_heard() {
  int unread = 0;
  return ioctl(control_descriptor, SIOCOUTQ, &unread) != 0 || unread == 0;
}

} // namespace

Descriptor Meter::start(Use limits, bool sandboxed) {
  limits_ = limits;
  due_ = Clock::now() + shortest_pause;
  if (!sandboxed)
    return {};
  uncounted_ = sandbox_processes;
  std::array<int, 2> ends{-1, -1};
  // If this fails, so does the sandbox.
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  from_sandbox_ = Descriptor{ends[0]};
  return Descriptor{ends[1]};
}

bool Meter::measure() {
  const auto began = processor_time();
  while (from_sandbox_) {
    if (auto folder = receive_descriptor(from_sandbox_.get()))
      folders_.push_back(std::move(folder));
    else if (errno == EAGAIN)
      break;
    else
      from_sandbox_ = {};
  }

  auto use = read();
  // A process that exits during a reading hands its share of pages to those that are read later.
  if (use.processes > 1 &&
      (is_over(use) || is_well_above(use.memory_bytes, reported_.memory_bytes)))
    use.memory_bytes = std::min(use.memory_bytes, read().memory_bytes);
  const bool changed = use.processes != reported_.processes ||
                       is_well_above(use.memory_bytes, reported_.memory_bytes) ||
                       is_well_above(reported_.memory_bytes, use.memory_bytes);
  // Only roomhost says that no process is left.
  const bool over = use.processes > 0 && is_over(use);
  if (over || (use.processes > 0 && changed && is_heard()))
    report(use);
  due_ = Clock::now() + std::max(pause_after(use), (processor_time() - began) * pause_for_work);
  return !over;
}

Use Meter::read() const {
  const auto found = limits_.processes == 0 ? find_descendants()
                                            : find_descendants(uncounted_ + limits_.processes + 1);
  const auto counted = std::span{found}.subspan(std::min(uncounted_, found.size()));
  // Too many processes are killed without waiting for their memory to be read.
  if (is_over({0, counted.size()}))
    return {reported_.memory_bytes, counted.size()};
  return {tree_memory(counted, folders_), counted.size()};
}

bool Meter::is_over(Use use) const {
  return (limits_.memory_bytes != 0 && use.memory_bytes > limits_.memory_bytes) ||
         (limits_.processes != 0 && use.processes > limits_.processes);
}

void Meter::report(Use use) {
  reported_ = use;
  const auto units =
      std::min<std::size_t>((use.memory_bytes + memory_unit - 1) / memory_unit, INT32_MAX);
  const std::array<Report, 2> figures{
      {{Report::Kind::memory_used, static_cast<std::int32_t>(units)},
       {Report::Kind::processes_used, static_cast<std::int32_t>(use.processes)}}};
  send(control_descriptor, figures.data(), sizeof figures, MSG_NOSIGNAL);
}

/// The nearer the tree is to its limit of memory, the sooner it could pass it.
Clock::duration Meter::pause_after(Use use) const {
  if (limits_.memory_bytes == 0)
    return longest_pause;
  const auto room = limits_.memory_bytes - std::min(limits_.memory_bytes, use.memory_bytes);
  return std::clamp(milliseconds{room / bytes_filled_in_a_millisecond}, shortest_pause,
                    longest_pause);
}

} // namespace roomhost::guard
