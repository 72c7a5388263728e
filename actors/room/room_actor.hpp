#pragma once

#include <roomhost/actors/room/request_relay.hpp>
#include <roomhost/actors/room/retirement.hpp>
#include <roomhost/actors/room/room.hpp>
#include <roomhost/actors/room/room_checkpoints.hpp>
#include <roomhost/actors/room/turn_admission.hpp>

namespace roomhost {

/// The states are in room.cpp, and what each message means for them is in room_messages.cpp.
class RoomActor final : public Actor {
public:
  static constexpr const char* name = "room";
  using Handle =
      AcceptsAll<msg::Supervisor, RoomHandle, msg::JournalOwner,
                 Accepts<msg::Claimed, msg::ClaimLost, msg::ClaimReleased, msg::OverlayWritten,
                         msg::OverlayErased, msg::ConversationErased, msg::TurnNumbered,
                         msg::LastErrorSaved, msg::RoomDeleted, msg::RelayOpened, msg::RelayNoticed,
                         msg::KeyRefused, msg::UsageRead, msg::UsageSaved, msg::NetworkDenied,
                         msg::TreeMeasured, msg::DiskMeasured, msg::CheckpointStep>>;
  using Setup = RoomSetup;

  RoomActor(caf::scheduled_actor& self, Setup setup);
  ~RoomActor() override;

  void settle() override;

  // -- From clients, through the host -------------------------------------------------------------

  void on(msg::Put& put);
  void on(msg::Start& start, Promise<void> done);
  void on(msg::Retire& request, Promise<void> done);
  void on(msg::Inspect& inspect, Promise<RoomStatus> done);
  void on(msg::ListTools& list, Promise<ToolList> done);
  void on(msg::Call& call);
  void on(msg::OpenAuthorizationUrl& open, Promise<void> done);
  void on(msg::ReadConversation& read, Promise<Json> done);
  void on(msg::Watch& watch);
  void on(msg::Listen& listen);
  void on(msg::Leave& leave);
  void on(msg::Evict&);
  void on(msg::GiveWay& request);

  // -- About turns and the journal: room_turns.cpp ------------------------------------------------

  void on(msg::Turn& turn, Promise<TurnOutcome> done);
  void on(msg::CancelTurn& cancel, Promise<void> done);
  void on(msg::AnswerQuestion& answer, Promise<void> done);
  void on(msg::ListQuestions&, Promise<std::vector<OpenQuestion>> done);
  void on(msg::Steer& steer, Promise<void> done);
  void on(msg::Recover&, Promise<void> done);
  void on(msg::FollowJournal& follow);

  void on(msg::TurnNumbered& numbered) { admission_.on(numbered); }
  void on(msg::TurnInterrupted& interrupted);
  void on(msg::TurnFinalized& finalized);
  void on(msg::JournalOpened& opened);
  void on(msg::JournalStalled& stalled);
  void on(msg::JournalUse& use) { journal_.on(use); }
  void on(msg::JournalClosed& closed) { journal_.on(closed); }

  // -- About files and checkpoints: room_files.cpp ------------------------------------------------

  void on(msg::HoldWorkspace& hold, Promise<WorkspaceHold> done);
  void on(msg::ReadDiff& read, Promise<Diff> done);
  void on(msg::Rewind& rewind, Promise<Rewound> done);
  void on(msg::Fork& fork, Promise<Forked> done);
  void on(msg::CheckpointStep& step) { checkpoints_.take_step(step.run); }

  // -- About models, usage and the network: room_models.cpp ---------------------------------------

  void on(msg::ReadUsage&, Promise<Usage> done);
  /// What was spent counts, also behind the fence.
  void on(msg::ModelUsed& used);
  void on(msg::UsageRead& read);
  void on(msg::UsageSaved& saved) { usage_.on(saved); }
  void on(msg::KeyRefused&);
  void on(msg::RelayNoticed& noticed) { notice(noticed.code, noticed.detail); }
  void on(msg::NetworkDenied& denied);

  // -- From children and the world ----------------------------------------------------------------

  /// Whatever would take a generation further goes through the fence.
  template <Message M>
  void on(M& report) {
    if (auto* generation = unfenced())
      generation->on(report);
  }

  void on(msg::AgentCall& call);
  void on(msg::CredentialsRefused& refused);
  void on(msg::CallFinished& finished);
  void on(msg::ReportProgress& report) { calls_.on(report); }
  void on(msg::ReportAside& report) { calls_.on(report); }
  void on(msg::ServerChanged& changed);
  void on(msg::ServerNoticed& noticed);
  void on(msg::AnswerWritten& written) { calls_.on(written); }
  void on(msg::LastErrorSaved& saved);
  void on(msg::Crashed& crashed) { on_crash_of(sender(), crashed.error); }

  // What arrives late must still be closed, so the resources take these whatever the state.
  void on(msg::Claimed& claimed);
  void on(msg::OverlayWritten& written);
  void on(msg::OverlayErased& erased) { generation_->resources().on(erased); }
  void on(msg::ClaimReleased& released) { generation_->resources().on(released); }
  void on(msg::CloseFailed& failed) { generation_->resources().on(failed); }
  void on(msg::ConversationErased& erased) { retirement_.on_erased(erased.result); }
  void on(msg::RoomDeleted& deleted);

private:
  enum class State { idle, starting, live, draining, closing, stuck };

  // -- room.cpp -----------------------------------------------------------------------------------

  void while_idle();
  void while_starting();
  void while_live();
  void while_draining();
  void while_closing();
  void while_stuck();

  void end_start_span(std::string_view error_type);
  void retire(RetireMode mode);
  void close(std::optional<Error> cause = std::nullopt);
  void retry_close();
  void enter(State state, std::optional<Error> error = std::nullopt);
  void fail_to_close(const Error& error);
  void on_crash(const Error& error) override;
  RoomState outward_state() const;
  void set_last_error(std::optional<Error> error);
  void tell_listener(bool idle);

  void serve(Work&& work);
  void read_conversation(Pending<msg::ReadConversation> read);
  void set_work_aside(const Error& error);
  void set_requests_aside(const Error& error);
  void refuse_set_aside();
  void track_generation();
  bool wanted() const { return !waiting_work_.empty() || turns_.any_queued(); }
  bool busy() const {
    return calls_.pending() + relay_.load().calls > 0 || turns_.active() ||
           generation_->agent_busy();
  }
  Load waiting() const { return waiting_work_.load() + relay_.load(); }

  /// The generation, unless it has begun to close. The next one starts only once every child of
  /// this one is seen dead, so a report that passes here is always its own.
  RoomGeneration* unfenced() {
    return generation_ && !generation_->stopped() ? &*generation_ : nullptr;
  }

  // -- room_turns.cpp -----------------------------------------------------------------------------

  void admit_turns();
  void retire_turns(const msg::Retire& request);
  void on_journal_lost();
  void serve_after_recovery(const Result<void>& recovered);
  bool starts_again_for_turns(const Error& failure);
  template <class T, class Serve>
  void once_recovered(Promise<T> done, Serve serve);

  // -- room_files.cpp -----------------------------------------------------------------------------

  RoomCheckpoints::Hooks checkpoint_hooks();

  // -- room_models.cpp ----------------------------------------------------------------------------

  void serve_usage();
  void notice(std::string_view code, const std::string& detail);

  // -- room_sharing.cpp ---------------------------------------------------------------------------

  void bound_agent_wait(const AgentSlot& slot);
  bool may_begin_turn();
  AgentUse agent_use() const;
  bool has_given_way() const;
  bool serving() const { return calls_.pending() + relay_.load().calls + reads_ > 0; }

  // -- room_messages.cpp --------------------------------------------------------------------------

  void admit(Work work);
  static Error native_refusal();
  void heard_from_client(const std::shared_ptr<Bounce>& bounce = nullptr);
  void on_refused_by(std::string refuser);
  void on_served_by(std::string_view refuser);
  void depart(const Departure& departure);
  void on_down(const caf::actor_addr& other) override;
  void on_crash_of(const caf::actor_addr& child, const Error& error) override;

  RoomContext room_;
  std::shared_ptr<HostListener> listener_;
  State state_ = State::idle;
  std::optional<RoomGeneration> generation_;
  StartId starts_;
  OpenSpan start_span_;
  WorkQueue waiting_work_{room_};
  CallTable calls_{room_};
  RoomJournal journal_{room_};
  TurnQueue turns_{room_, journal_};
  RoomUsage usage_{room_};
  std::list<Promise<Usage>> usage_readers_;
  RoomNotices notices_{room_, journal_};
  RoomCheckpoints checkpoints_{room_, turns_, notices_, checkpoint_hooks()};
  TurnAdmission admission_{room_, turns_, journal_, usage_};
  Listeners listeners_{room_};
  Retirement retirement_{room_, listeners_, journal_};
  RequestRelay relay_{room_, calls_, listeners_};

  /// The work of a start that failed. It is refused once all that the start opened is closed.
  WorkQueue set_aside_{room_};
  std::optional<Error> set_aside_for_;

  /// What must also reach the turns that the ledger has yet to tell of.
  std::vector<std::function<void(const Result<void>&)>> after_recovery_;
  /// Starts in a row that failed under turns which outlast that: all, those that may be the room's
  /// own fault, and when the first was.
  unsigned failed_starts_ = 0;
  unsigned faulty_starts_ = 0;
  Time failing_since_;

  unsigned failed_closes_ = 0;
  /// Generations in a row whose credentials a server or the provider refused, and which it was.
  unsigned refusals_ = 0;
  std::string refuser_;
  /// It has refused those of this generation.
  bool refused_ = false;
  Time not_before_;

  /// Writes of the last error that the ledger has not answered, and whether the latest failed.
  unsigned saving_errors_ = 0;
  bool error_unsaved_ = false;
  /// As the listener last heard.
  bool told_idle_ = true;

  Time last_busy_;
  bool quiet_ = false;
  /// This generation drains so that another room can have an agent.
  bool giving_way_ = false;
  /// Of the conversation, that the agent has yet to answer.
  std::size_t reads_ = 0;
  bool was_busy_ = false;
  std::uint64_t requests_seen_ = 0;
  bool offered_to_rest_ = false;
  /// The one timer of the current state. It ends with the state.
  Timer state_timer_{*this};
};

/// A request about a turn must not overtake the recovery of that turn.
template <class T, class Serve>
void RoomActor::once_recovered(Promise<T> done, Serve serve) {
  heard_from_client();
  if (!journal_.recovering())
    return serve(std::move(done));
  after_recovery_.emplace_back([done = std::make_shared<Promise<T>>(std::move(done)),
                                serve](const Result<void>& recovered) mutable {
    recovered ? serve(std::move(*done)) : done->answer(recovered.error());
  });
}

} // namespace roomhost
