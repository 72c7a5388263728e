#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/turn.hpp>

#include <array>

namespace roomhost {

/// Usage in whole numbers, so that what was added can be taken back exactly. No count wraps.
class Tally {
public:
  Tally() = default;
  explicit Tally(const Usage& usage);
  /// From an object that `add_to` wrote to. Anything else is zero.
  explicit Tally(JsonView json);

  Usage usage() const;
  JsonObject& add_to(JsonObject& json) const;

  Tally& operator+=(const Tally& more);
  Tally& operator-=(const Tally& part);
  bool operator==(const Tally&) const = default;

private:
  /// The four kinds of token, nano-dollars, and how many estimates it includes.
  std::array<std::uint64_t, 6> counts_{};
};

} // namespace roomhost
