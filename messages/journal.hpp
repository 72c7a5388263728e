#pragma once

#include <roomhost/messages/turn.hpp>

#include <variant>

// What was asked, said and done in a room's turns. docs/journal.md lists each entry's members.

namespace roomhost {

/// An entry's place in its room's journal. There are no gaps.
using Seq = Serial<struct SeqTag>;

/// Later releases add to these.
enum class EntryType {
  turn_queued,
  turn_started,
  turn_resumed,
  turn_steered,
  message,
  thinking,
  tool_started,
  tool_ended,
  question_opened,
  question_closed,
  usage,
  notice,
  turn_ended,
  files_changed,
  rewound,
  forked,
};

std::string_view name_of(EntryType type);

struct JournalEntry {
  Seq seq;
  TurnId turn;
  EntryType type = EntryType::notice;
  /// All of it, as the HTTP API spells it.
  Json json;
};

/// Reads back an entry's `json`.
JournalEntry journal_entry_in(Json json);

/// The entry as it reads while `activity.toolNames` is off.
JournalEntry without_tool_names(JournalEntry entry);

/// More of a text that is being written. It is not stored: an entry of that kind follows.
struct TextDelta {
  TurnId turn;
  /// `message` or `thinking`.
  EntryType kind = EntryType::message;
  std::string text;
};

/// The follower has had every entry up to this one, which was the last. It comes once.
struct Synced {
  Seq last;
};

/// Entries that the follower has not had are no longer kept.
struct Pruned {
  Seq first;
};

using JournalItem = std::variant<JournalEntry, TextDelta, Synced, Pruned>;

/// One page: the first entries after `after` or, with `before`, the last ones before that.
struct JournalQuery {
  Seq after;
  /// Zero: the page goes forward.
  Seq before;
  /// Zero: of every turn.
  TurnId turn;
  /// A page also ends before its entries pass 4 MiB, but has at least one.
  std::size_t limit = 100;
};

struct JournalPage {
  /// Oldest first.
  std::vector<JournalEntry> entries;
  /// The `after`, or the `before`, of the next page in that direction. Zero: there is no more.
  Seq next;
  /// Where the kept entries begin. With none kept, it is the one that will come next.
  Seq first{1};
  /// The newest that the room has ever had.
  Seq last;
};

} // namespace roomhost
