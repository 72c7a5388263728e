#pragma once

#include <roomhost/storage/sql/connection.hpp>
#include <roomhost/transport/outbox.hpp>

// The table `deliveries`, which is the same in both databases. Of its columns:
//
//     seq       its entry's, until the room's journal is erased
//     written   how many bytes that journal had had before the entry
//     outline   the entry without its content, for when that is gone
//     due_at    0 when it is new, NULL behind an earlier one of its room, or else a time
//
// A room's entries only add new rows, and rounds exclude each other. So no turn waits for a round,
// and a round's cost does not grow with what is waiting.

namespace roomhost::sql {

/// An entry that is owed is not pruned until its room's journal has grown by this much since.
inline constexpr std::uint64_t most_spared_bytes = 256 << 20;

/// Comes before the entries are counted in their room's history.
void queue_deliveries(Connection& db, const RoomId& room, std::span<const JournalEntry> entries,
                      const std::map<std::string, std::string>& labels,
                      const Subscribers& subscribers);

/// The room's oldest entry that pruning must spare, or zero.
Seq oldest_spared(Connection& db, const RoomId& room);

/// For when a room's entries are erased: its `seq` may begin again.
void detach_deliveries(Connection& db, const RoomId& room);

// As in `Outbox`.
Result<OutboxAnswer> run_round(Connection& db, const OutboxRound& round);
Result<std::size_t> sweep_deliveries(Connection& db, WallTime before);

} // namespace roomhost::sql
