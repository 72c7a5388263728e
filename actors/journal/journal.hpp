#pragma once

#include <roomhost/actors/journal/entries.hpp>
#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/transport/ledger.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

/// A turn that the ledger has open, and that may go on.
struct RecoveredTurn {
  TurnId turn;
  NewTurn request;
  TurnProgress progress;
};

/// Calls `then` with the journal's last `seq`, once the journal has ended or if it already had.
struct AfterJournal {
  Seq last;
  std::function<void(Seq)> then;

  ~AfterJournal() { then(last); }
};

namespace msg {

/// Entries, and how far their turn has come with them.
struct Record {
  TurnId turn;
  std::vector<NewEntry> entries;
  std::shared_ptr<const TurnProgress> progress;
  /// Whether a later host could take the turn up.
  bool resumes = false;
  /// Otherwise it may wait a moment, to share a write.
  bool urgent = false;
};

/// An entry that changes no turn's progress. Its turn may be zero.
struct Note {
  TurnId turn;
  NewEntry entry;
};

struct Draft {
  TextDelta delta;
};

/// Answered once all that was recorded before is stored, or else with `storage_failed`.
struct AwaitStored {
  using Reply = void;
  /// Whether to wait while a failed write is tried again, for up to five seconds.
  bool patient = true;
};

/// From now on the turn never resumes, whatever it goes on to record.
struct MarkCancelled {
  TurnId turn;
};

/// For a turn whose actor has died.
struct EndTurn {
  TurnOutcome outcome;
};

struct JournalSettings {
  std::size_t value_bytes = Limits{}.journal_value_bytes;
  bool tool_names = false;
  Labels labels;
};

/// Only where a ledger keeps it.
struct EraseJournal {
  using Reply = void;
};

/// The journal tries once more to store what it holds, and ends.
struct CloseJournal {
  /// Both are set by a room that is going. The outcomes are those of the turns that die with it.
  std::vector<TurnOutcome> outcomes;
  std::shared_ptr<AfterJournal> after;
};

using Journal = Accepts<Record, Note, Draft, AwaitStored, MarkCancelled, EndTurn, JournalSettings,
                        EraseJournal, CloseJournal, FollowJournal, MoreEntries, Unwatch>;

/// The turns that could not go on have been ended. After a failure the journal ends.
struct JournalOpened {
  Result<std::vector<RecoveredTurn>> turns;
};

/// Sent on each change.
struct JournalUse {
  std::uint64_t follows_seen = 0;
  bool followed = false;
  bool failing = false;

  bool operator==(const JournalUse&) const = default;
};

/// No write has succeeded for five seconds. It goes on trying.
struct JournalStalled {
  Error error;
};

/// Its last word.
struct JournalClosed {
  Seq last;
  /// All that it was given is stored.
  bool whole = true;
};

using JournalOwner = Accepts<JournalOpened, JournalUse, JournalStalled, JournalClosed>;

} // namespace msg

struct JournalSetup {
  std::shared_ptr<World> world;
  msg::JournalOwner room;
  RoomId room_id;
  /// For where no ledger keeps the journal.
  Seq last;
  msg::JournalSettings settings;
};

/// The one writer of a room's journal. It numbers entries, stores them in batches, and only then
/// shows them. It exists while the room has turns or followers.
msg::Journal spawn_journal(caf::actor_system& system, JournalSetup setup);

/// Null unless a ledger keeps journals.
inline JournalLedger* journal_ledger(const World& world) {
  return world.ledger() != nullptr ? world.ledger()->journal() : nullptr;
}

} // namespace roomhost
