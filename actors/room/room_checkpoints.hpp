#pragma once

#include <roomhost/actors/room/room_notices.hpp>
#include <roomhost/actors/room/turn_queue.hpp>

namespace roomhost {

/// A room's rewinds, and all that must not overlap one: starts, new turns, diffs, forks and holds
/// on the workspace.
///
///     unknown ─▶ reading ─▶ clear ─▶ finding ─▶ retiring
///                   │                             │
///                   └── left by a crash ──▶ claiming ─▶ changing ─▶ releasing ─▶ clear
class RoomCheckpoints {
public:
  struct Hooks {
    std::function<void()> retire;
    /// What a crash left could not be finished, so the work that waits cannot be served.
    std::function<void(const Error&)> refuse_work;
  };

  RoomCheckpoints(RoomContext& room, TurnQueue& turns, RoomNotices& notices, Hooks hooks)
      : room_{room}, turns_{turns}, notices_{notices}, hooks_{std::move(hooks)} {}
  ~RoomCheckpoints();

  /// Whether a generation may start, and a turn be admitted.
  bool clear() const { return phase_ == Phase::clear && !rewind_; }
  /// A retirement must wait for this.
  bool changing() const { return phase_ == Phase::reading || phase_ >= Phase::claiming; }
  /// The store has yet to answer about something.
  bool working() const;
  bool busy() const { return changing() || rewind_ || !jobs_.empty() || holds_ > 0; }

  /// For after an exception: a step that threw may never be answered.
  bool may_be_stuck() const { return in_step_ || changing(); }
  void take_step(const std::function<void()>& step);

  void hold(const msg::HoldWorkspace& request, Promise<WorkspaceHold> done);
  void diff(const msg::ReadDiff& request, Promise<Diff> done);
  void fork(const msg::Fork& request, Promise<Forked> done);
  void rewind(RewindRequest request, Promise<Rewound> done);
  void compact();

  /// Looks for an unfinished change, unless that has been done.
  void check();
  /// Another host may have the room before this one has it again.
  void forget();
  /// `wanted`: other work waits for it to be clear. While the room is `leaving`, nothing begins.
  void settle(bool wanted, bool leaving);
  /// The room holds nothing, and has no retirement to conclude.
  void on_room_idle();

  /// Unless it has begun to claim the workspace.
  void refuse_rewind(const Error& error);
  /// Refuses what waits, and stops what can be stopped.
  void refuse_all(const Error& error);
  void leave(const Departure& departure);

private:
  enum class Phase { unknown, reading, clear, finding, retiring, claiming, changing, releasing };
  using JobId = Serial<struct JobTag>;

  /// Anything but a rewind. It is here until it is answered.
  struct Job {
    std::function<void(JobId)> begin;
    std::function<void(const Error&)> fail;
    std::optional<Client> client;
    std::stop_source stop;
    /// Why it was stopped.
    std::optional<Error> refusal;
  };

  struct Rewind {
    RewindRequest request;
    Promise<Rewound> done;
    std::optional<Error> refusal;
  };

  /// A handler for the world, which has `step` run in the room's actor. It may be destroyed on any
  /// thread, so `step` must own no promise.
  template <class T, class Step>
  Handler<T> then(Step step) const {
    return [send = room_.actor.mailer<msg::CheckpointStep>(), step](Result<T> result) {
      send([step, result = std::move(result)]() mutable { step(std::move(result)); });
    };
  }

  template <class T, class Begin>
  void add_job(Ticket ticket, Promise<T> done, Begin begin);
  void fail_job(JobId id, const Error& error);
  void fail_waiting(const Error& error);
  Result<void> check_enabled() const;
  CheckpointContext context(const std::stop_source& stop) const;

  // -- room_rewind.cpp ----------------------------------------------------------------------------

  void find();
  void claim(const std::string& workspace);
  void begin_rewind();
  void restore();
  void note_unless_noted();
  void note();
  void mark_finished();
  void leave_unfinished(const Error& cause);
  void end_change(const Result<void>& outcome);
  void conclude_change(const Result<void>& outcome);

  RoomContext& room_;
  TurnQueue& turns_;
  RoomNotices& notices_;
  Hooks hooks_;
  Checkpoints* store_ = room_.world->checkpoints();
  Phase phase_ = store_ != nullptr ? Phase::unknown : Phase::clear;

  std::map<JobId, Job> jobs_;
  JobId last_job_;
  std::size_t holds_ = 0;
  bool in_step_ = false;

  std::optional<Rewind> rewind_;
  /// The change under way was left by an earlier try, and is not `rewind_`.
  bool resumed_ = false;
  std::optional<UnfinishedChange> unfinished_;
  bool finished_ = false;
  std::shared_ptr<Claim> claim_;
  /// While the claim is released.
  Result<void> outcome_;
  std::stop_source stop_rewind_{std::nostopstate};
};

} // namespace roomhost
