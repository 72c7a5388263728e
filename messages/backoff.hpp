#pragma once

#include <roomhost/messages/ids.hpp>

#include <algorithm>

namespace roomhost {

/// Delays that double with each failure in a row.
struct Backoff {
  Millis first;
  Millis longest;

  /// No delay after no failure.
  constexpr Millis after(unsigned failures) const {
    if (failures == 0)
      return Millis{0};
    return std::min<Millis>(longest, first * (std::int64_t{1} << std::min(failures - 1, 20U)));
  }
};

} // namespace roomhost
