#pragma once

#include <roomhost/messages/ids.hpp>

#include <optional>
#include <string_view>

namespace roomhost {

/// Nothing that roomhost records is later, and a `WallTime` can hold it.
inline constexpr WallTime latest_time = std::chrono::sys_days{std::chrono::year{2200} / 1 / 1};

/// An RFC 3339 time, to the millisecond, or a date, which stands for its start in UTC. One before
/// 1970 or after `latest_time` reads as that bound.
std::optional<WallTime> read_time(std::string_view text);

} // namespace roomhost
