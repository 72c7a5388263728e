#pragma once

#include <roomhost/actors/journal/progress.hpp>

// How entries are spelt.

namespace roomhost {

/// An entry that has no place in the journal yet.
struct NewEntry {
  EntryType type;
  /// An object of what is particular to its type.
  Json members;
};

enum class QuestionOutcome { answered, timed_out, cancelled };

namespace entry {

NewEntry turn_queued(const Prompt& prompt, JsonView metadata);
NewEntry turn_ended(TurnOutcome outcome);
NewEntry notice(std::string_view code, std::string_view detail);
NewEntry steer_dropped();
NewEntry usage(std::string_view model, const Usage& usage);
NewEntry tool_started(const ToolUse& tool);
NewEntry tool_ended(const CallRecord& call, WallTime now, bool replayed = false);
NewEntry question_opened(const OpenQuestion& open);
NewEntry question_closed(const Question& question, QuestionOutcome outcome,
                         const Answer& value = {}, std::string_view reason = {});

} // namespace entry

/// The requests that are under way are cut off, so their estimates stand.
std::vector<NewEntry> end_model_requests(TurnProgress& progress);

/// Ends all that a turn has open, and the turn with that outcome unless it has ended.
std::vector<NewEntry> end_all(TurnProgress& progress, TurnOutcome outcome, WallTime now);

/// Gives the entry its place, and cuts each value that is over `value_bytes`.
JournalEntry place(const NewEntry& entry, Seq seq, TurnId turn, WallTime time,
                   std::size_t value_bytes);

} // namespace roomhost
