#pragma once

#include <roomhost/messages/json/writer.hpp>

#include <chrono>
#include <stdexcept>
#include <vector>

namespace roomhost::bench {

using Clock = std::chrono::steady_clock;

template <class T>
T value_or_throw(Result<T> result) {
  if (!result)
    throw std::runtime_error{result.error().message()};
  return std::move(*result);
}

/// All of stdin, as JSON.
Json read_plan();

/// The calls of one measurement, whichever way they travel: what to send, whether the answer is
/// right, and how long it took. A call's text is `lines` lines of 128 bytes that hold its number,
/// and the server is asked to repeat that `times` times.
class Workload {
public:
  struct Call {
    std::uint64_t number = 0;
    Clock::time_point started;
  };

  /// `plan` is a `Plan` of stage.mjs.
  explicit Workload(JsonView plan);

  std::size_t in_flight() const { return in_flight_; }
  bool wants_more() const;
  bool done() const { return latencies_.size() == begun_ && !wants_more(); }

  /// When the next call is to leave: now, unless the plan sets a pace.
  Clock::time_point next_due() const;
  /// A paced call counts from when it was due, so a stall shows in all the calls that it delays.
  Call begin();
  std::string arguments(const Call& call) const;
  /// Throws unless `result` is the MCP result of that call.
  void end(const Call& call, JsonView result, Clock::time_point arrived);

  /// A `Measurement` of stage.mjs.
  JsonObject report();

private:
  bool is_answer_to(const Call& call, JsonView result) const;

  std::size_t in_flight_;
  std::uint64_t most_calls_;
  std::size_t lines_;
  std::size_t times_;
  Clock::duration pace_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point deadline_;
  Clock::time_point last_answer_;
  std::uint64_t begun_ = 0;
  std::vector<Clock::duration> latencies_;
};

} // namespace roomhost::bench
