#pragma once

#include <roomhost/storage/tally.hpp>
#include <roomhost/transport/ledger.hpp>

// How every store keeps usage: as JSON under ordered keys. No I/O. A record counts in four rows:
//
//     sums/requests/TIME/ROOM/ID    itself, for a day, so that it can be replaced
//     sums/hours/TIME/ROOM/KIND     its hour, for two months
//     sums/days/TIME/ROOM/KIND      its day, for ever
//     totals/ROOM                   until the room is deleted
//
// KIND is a hash of the model and the labels. A room that is made again repeats ids, but at other
// times. The sums that came from a single node's database have `/ORIGIN` after their keys.

namespace roomhost::usage_rows {

using Rows = std::map<std::string, std::string>;

struct Range {
  std::string first;
  /// The first key that is not in it.
  std::string end;
};

inline const Range all_sums{"sums/", "sums0"};

/// Below every key that is above this one.
inline std::string just_after(const std::string& key) {
  return key + ' ';
}

std::string total_key(const RoomId& room);

/// In the order above.
using Keys = std::array<std::string, 4>;
Keys keys_of(const RoomId& room, const UsageRecord& record);

/// Counts the record in place of its earlier form. `rows` has what is stored under its keys.
void count(Rows& rows, const Keys& keys, const UsageRecord& record);

/// The rows that add up to that period, each request once. A bound that is too old for the finer
/// rows goes back to the start of its hour or day.
std::vector<Range> covering(WallTime since, WallTime until, WallTime now);

/// The rows that no period needs any more.
std::vector<Range> expired(WallTime now);

/// The parts of a sum's key. A day is `YYYY-MM-DD`.
std::string_view day_in(std::string_view key);
std::string_view room_in(std::string_view key);

} // namespace roomhost::usage_rows
