#pragma once

#include <roomhost/messages/journal.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/trace_context.hpp>

// How far a turn has come: what must be closed, or taken up again, if it is cut off now. It is
// stored with the entries that it follows from, so the two always agree.

namespace roomhost {

enum class ToolOutcome { ok, error, failed, timed_out, denied, cancelled, unknown };

std::string_view name_of(ToolOutcome outcome);

struct CallRecord {
  /// The first three have no `tool.ended` yet.
  enum class Stage {
    asking,
    /// It waits for the next agent to ask for it again.
    approved,
    /// It may have been sent.
    running,
    /// The agent may not have kept its result.
    ended,
  };

  ToolUse tool;
  Stage stage = Stage::running;
  WallTime started;
  /// It is bridged, and to send it twice could do harm.
  bool guarded = false;
  /// It is an earlier agent's.
  bool carried = false;
  ToolOutcome outcome = ToolOutcome::unknown;
  /// What the agent is given when it asks again.
  Result<Json> result;
  /// A resumed agent has been answered with `outcome_unknown`.
  bool warned = false;
  /// What the person who approved it said.
  std::string remark;

  bool open() const { return stage != Stage::ended; }
};

/// A request to the model that is under way.
struct OpenModelRequest {
  /// Among those of its relay. It is not stored.
  std::uint64_t number = 0;
  std::string model;
  Usage estimate;
};

struct TurnProgress {
  bool begun = false;
  /// The agent's conversation holds a part of the turn.
  bool in_conversation = false;
  bool interrupted = false;
  bool cancelled = false;
  bool ended = false;
  /// Since a tool last ran to its end, or a person answered.
  unsigned resumes = 0;
  std::uint64_t questions_asked = 0;
  std::uint64_t tools_used = 0;
  std::string model;
  Usage usage;
  /// Each oldest first.
  std::vector<CallRecord> calls;
  std::vector<OpenQuestion> questions;
  std::vector<OpenModelRequest> model_requests;
  /// The parent of its span, so that a turn which resumes on another host stays in its trace.
  TraceContext trace;
  /// Those that the agent has, and the model has yet to get.
  std::uint64_t held_steers = 0;

  Usage usage_with_estimates() const;
  /// Nothing of it is left to close.
  bool finished() const;
};

/// This is a stored format. Unless the turn `resumes`, it has only what it takes to close it.
Json to_json(const TurnProgress& progress, bool resumes);
TurnProgress progress_in(TurnId turn, const Json& json);

} // namespace roomhost
