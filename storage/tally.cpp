#include <roomhost/storage/tally.hpp>

#include <algorithm>
#include <cmath>

namespace roomhost {
namespace {

constexpr auto count_names = std::to_array<std::string_view>(
    {"input", "output", "cacheRead", "cacheWrite", "nanoDollars", "estimates"});
/// So that `Usage::tokens` does not wrap either.
constexpr std::uint64_t highest_count = std::uint64_t{1} << 61;
constexpr double nanos_per_dollar = 1e9;

std::uint64_t nano_dollars(double cost) {
  const auto nanos = std::min(cost * nanos_per_dollar, static_cast<double>(highest_count));
  return cost > 0 ? std::llround(nanos) : 0;
}

} // namespace

Tally::Tally(const Usage& usage)
    : counts_{usage.input,
              usage.output,
              usage.cache_read,
              usage.cache_write,
              nano_dollars(usage.cost),
              usage.estimated ? 1U : 0U} {
  for (auto& count : counts_)
    count = std::min(count, highest_count);
}

Tally::Tally(JsonView json) {
  for (std::size_t i = 0; i < counts_.size(); ++i)
    counts_.at(i) = json[count_names.at(i)].integer().value_or(0);
}

Usage Tally::usage() const {
  const auto& [input, output, cache_read, cache_write, nanos, estimates] = counts_;
  const auto cost = static_cast<double>(nanos) / nanos_per_dollar;
  return {input, output, cache_read, cache_write, cost, estimates > 0};
}

JsonObject& Tally::add_to(JsonObject& json) const {
  for (std::size_t i = 0; i < counts_.size(); ++i)
    if (counts_.at(i) != 0)
      json.add(count_names.at(i), counts_.at(i));
  return json;
}

Tally& Tally::operator+=(const Tally& more) {
  for (std::size_t i = 0; i < counts_.size(); ++i)
    counts_.at(i) = std::min(counts_.at(i) + more.counts_.at(i), highest_count);
  return *this;
}

Tally& Tally::operator-=(const Tally& part) {
  for (std::size_t i = 0; i < counts_.size(); ++i)
    counts_.at(i) -= std::min(counts_.at(i), part.counts_.at(i));
  return *this;
}

} // namespace roomhost
