#pragma once

#include <roomhost/actors/turn/context.hpp>
#include <roomhost/actors/world_messages.hpp>

namespace roomhost {

/// Has the workspace recorded before and after a turn. A recording that fails, or takes too long,
/// is a warning, and the turn goes on. In a room with no checkpoints, `then` is called at once.
class TurnCheckpoints {
public:
  explicit TurnCheckpoints(TurnContext& turn) : turn_{turn} {}
  ~TurnCheckpoints() { give_up(); }

  void record_start(std::string workspace, std::function<void()> then);
  /// Puts what has changed into the journal before it calls `then`.
  void record_end(std::function<void()> then);
  /// The room wants the turn to end, so a recording gets only as long as a close does.
  void hurry();
  /// Its `then` is not called.
  void give_up();

  void on(msg::Recorded& recorded);

private:
  bool enabled() const;
  CheckpointContext begin(const char* moment, std::function<void()> then);
  void limit_by(Millis Limits::*limit);
  void conclude(const Result<TurnFiles>& result);
  void note(const TurnFiles& changed);

  TurnContext& turn_;
  std::string workspace_;
  msg::RecordingId recording_;
  const char* moment_ = "";
  /// Set while one is under way.
  std::function<void()> then_;
  std::stop_source stop_{std::nostopstate};
  bool hurried_ = false;
  Timer deadline_{turn_.actor};
};

} // namespace roomhost
