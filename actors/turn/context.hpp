#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/actors/spans.hpp>
#include <roomhost/actors/turn/turn.hpp>

namespace roomhost {

/// What the parts of one turn share. They all run inside the turn's actor.
class TurnContext {
public:
  TurnContext(Actor& actor, TurnSetup setup) : actor{actor}, setup{std::move(setup)} {}

  Actor& actor;
  TurnSetup setup;
  /// After a change, call `record` or `note_progress`.
  TurnProgress& progress = setup.progress;
  Generation generation = setup.generation;
  /// Null unless it has begun in this generation.
  msg::Agent agent;
  std::shared_ptr<const RoomSettings> settings;
  /// Set once it is aborted, as the model hears it. No question is asked after that.
  std::optional<std::string> stopped_because;
  /// The turn's span, which the room owns. None while tracing is off.
  TraceContext trace;
  bool names_tools = false;

  /// Only with a `trace`.
  spans::Place span_place() const {
    return {*setup.world->tracer(), setup.room_id, trace, names_tools};
  }

  const Limits& limits() const { return settings->limits; }
  /// As exact as it is stored.
  WallTime wall_time() const { return std::chrono::floor<Millis>(setup.world->wall_time()); }

  void report(EventBody body) const {
    actor.tell(setup.feed, msg::Report{generation, setup.turn, std::move(body)});
  }

  void note_progress(bool urgent = false) {
    if (!unsent_)
      unsent_ = msg::Record{setup.turn};
    unsent_->urgent = unsent_->urgent || urgent;
  }

  void record(NewEntry entry, bool urgent = false) {
    note_progress(urgent);
    unsent_->entries.push_back(std::move(entry));
  }

  /// At the end of each step, so that the progress is never stored halfway through a change.
  void send_records() {
    while (unsent_ || !awaiting_.empty()) {
      if (auto record = std::exchange(unsent_, std::nullopt)) {
        record->progress = std::make_shared<const TurnProgress>(progress);
        record->resumes = setup.resumes;
        actor.tell(setup.journal, std::move(*record));
      }
      for (const auto& [await, then] : std::exchange(awaiting_, {})) {
        if (journal_ledger(*setup.world) == nullptr)
          then({});
        else if (setup.journal)
          actor.ask(setup.journal, await, then);
        else
          then(dropped_request());
      }
    }
  }

  /// Of all that this step and earlier ones have recorded.
  void when_stored(Handler<void> then, msg::AwaitStored await = {}) {
    awaiting_.emplace_back(await, std::move(then));
  }

private:
  std::optional<msg::Record> unsent_;
  std::vector<std::pair<msg::AwaitStored, Handler<void>>> awaiting_;
};

} // namespace roomhost
