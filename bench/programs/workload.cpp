#include "workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <limits>

namespace roomhost::bench {
namespace {

constexpr std::size_t number_digits = 12;
/// As JSON spells it. Real text has escapes and wide characters, which cost more than plain bytes.
constexpr std::string_view rest_of_line =
    R"(: a line of what a tool might return, with a \"quoted\" word, a café, )"
    R"(and then plain words to fill it up to size.\n)";
static_assert(number_digits + rest_of_line.size() == 128);

std::string line_of(const Workload::Call& call) {
  return fmt::format("{:0{}}{}", call.number, number_digits, rest_of_line);
}

Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>{seconds});
}

} // namespace

Json read_plan() {
  return value_or_throw(Json::parse({std::istreambuf_iterator<char>{std::cin}, {}}));
}

Workload::Workload(JsonView plan)
    : in_flight_(plan["inFlight"].integer().value_or(1)),
      most_calls_(plan["calls"].integer().value_or(std::numeric_limits<std::int64_t>::max())),
      lines_(plan["lines"].integer().value_or(1)),
      times_(plan["times"].integer().value_or(1)), pace_{from_seconds(
                                                       plan["secondsApart"].number().value_or(0))},
      deadline_{started_ + from_seconds(plan["seconds"].number().value_or(3600))} {}

bool Workload::wants_more() const {
  return begun_ == 0 || (begun_ < most_calls_ && next_due() < deadline_);
}

Clock::time_point Workload::next_due() const {
  return pace_ == Clock::duration{} ? Clock::now()
                                    : started_ + pace_ * static_cast<Clock::rep>(begun_);
}

Workload::Call Workload::begin() {
  const auto due = next_due();
  return {++begun_, due};
}

std::string Workload::arguments(const Call& call) const {
  const auto line = line_of(call);
  auto out = fmt::format(R"({{"times":{},"text":")", times_);
  out.reserve(out.size() + lines_ * line.size() + 2);
  for (std::size_t count = 0; count < lines_; ++count)
    out += line;
  out += "\"}";
  return out;
}

bool Workload::is_answer_to(const Call& call, JsonView result) const {
  const auto content = result["content"].elements();
  if (content.size() != 1 || result["isError"].is_true())
    return false;
  const auto line = line_of(call);
  const auto text = content.front()["text"].text();
  if (text.size() != lines_ * times_ * line.size() + 2)
    return false;
  for (std::size_t at = 1; at + 1 < text.size(); at += line.size())
    if (text.substr(at, line.size()) != line)
      return false;
  return true;
}

void Workload::end(const Call& call, JsonView result, Clock::time_point arrived) {
  if (!is_answer_to(call, result))
    throw std::runtime_error{
        fmt::format("call {} got a wrong answer: {}", call.number, result.text().substr(0, 400))};
  latencies_.push_back(arrived - call.started);
  last_answer_ = arrived;
}

JsonObject Workload::report() {
  std::sort(latencies_.begin(), latencies_.end());
  const auto microseconds_at = [this](std::size_t percent) {
    const auto latency =
        latencies_.at(std::min(latencies_.size() * percent / 100, latencies_.size() - 1));
    return std::chrono::duration<double, std::micro>{latency}.count();
  };
  JsonObject out;
  out.add("calls", latencies_.size());
  out.add("seconds", std::chrono::duration<double>{last_answer_ - started_}.count());
  out.add("medianUs", microseconds_at(50)).add("p99Us", microseconds_at(99));
  out.add("slowestUs", microseconds_at(100));
  return out;
}

} // namespace roomhost::bench
