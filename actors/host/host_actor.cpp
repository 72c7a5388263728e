#include <roomhost/actors/host/host_actor.hpp>

#include <roomhost/actors/feed/feed.hpp>
#include <roomhost/actors/host/agent_slots.hpp>
#include <roomhost/actors/host/live_slots.hpp>
#include <roomhost/actors/host/start_queue.hpp>
#include <roomhost/actors/room/room.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <unordered_map>

namespace roomhost {
namespace {

template <class M>
constexpr bool starts_a_room = std::is_same_v<M, msg::Start> || std::is_same_v<M, msg::ListTools> ||
                               std::is_same_v<M, msg::Call> || std::is_same_v<M, msg::Turn> ||
                               std::is_same_v<M, msg::ReadConversation>;

/// It is refused while the host stops, and by a room whose spec cannot be used.
template <class M>
constexpr bool is_new_work =
    starts_a_room<M> || std::is_same_v<M, msg::HoldWorkspace> || std::is_same_v<M, msg::ReadDiff> ||
    std::is_same_v<M, msg::Rewind> || std::is_same_v<M, msg::Fork>;

/// Has the client get that answer, with an error, if the room dies before it takes the message.
template <class Answer, class Handle>
std::shared_ptr<Bounce> bounce_to(const Handle& client, Ticket ticket) {
  return std::make_shared<Bounce>([to = client.address(), ticket] {
    const Error gone{Errc::unavailable, "the room went away before it took the request", true};
    if (const auto alive = caf::actor_cast<caf::actor>(to))
      caf::anon_send(alive, Answer{ticket, gone});
  });
}

class HostActor final : public Actor {
public:
  static constexpr const char* name = "host";
  using Handle = AcceptsAll<msg::HostService, msg::HostInbox>;
  using Setup = HostSetup;

  HostActor(caf::scheduled_actor& self, Setup setup)
      : Actor{self}, setup_{std::move(setup)}, feed_{spawn_feed(system(), {setup_.world})},
        live_slots_{setup_.max_live_generations}, starts_{setup_.max_starting_agents},
        agent_slots_{setup_.max_live_agents} {}

  ~HostActor() override {
    if (!ended_by_owner())
      report_failure({Errc::internal, "the host's actor has died"});
    for (auto& [id, room] : rooms_)
      end_actor(room, failure_ ? caf::exit_reason::kill : caf::exit_reason::user_shutdown);
    tell(feed_, msg::EndFeed{outcome()});
  }

  // -- Passing on -------------------------------------------------------------------------------

  template <Request M>
  void on(M& request, Promise<typename M::Reply> done) {
    if (const auto room = route<M>(request.room))
      done.delegate(*room, std::move(request));
    else
      done.answer(room.error());
  }

  void on(msg::Call& call) { pass_on<msg::CallAnswered>(call, call.caller); }
  void on(msg::Listen& listen) { pass_on<msg::WatchEnded>(listen, listen.listener); }

  void on(msg::FollowJournal& follow) {
    if (stopping_)
      follow.unless_open = refusal();
    pass_on<msg::WatchEnded>(follow, follow.follower);
  }

  void on(msg::Watch& watch) {
    if (watch.room.value.empty() && !feed_ended_ && !failure_)
      tell(feed_, std::move(watch));
    else if (watch.room.value.empty())
      tell(watch.observer, msg::WatchEnded{watch.ticket, refusal()});
    else
      pass_on<msg::WatchEnded>(watch, watch.observer);
  }

  void on(msg::Leave& leave) {
    if (leave.room.value.empty())
      tell(feed_, msg::Unwatch{sender(), leave.ticket});
    else if (const auto room = rooms_.find(leave.room); room != rooms_.end() && room->second.actor)
      forward(wake(*room), std::move(leave));
  }

  void on(msg::Inspect& inspect, Promise<RoomStatus> done) {
    const auto room = rooms_.find(inspect.room);
    if (room != rooms_.end() && !room->second.actor && !room->second.removal && !failure_)
      done.answer(recorded_status(room->first, room->second.record));
    else
      on<msg::Inspect>(inspect, std::move(done));
  }

  void on(msg::Fork& fork, Promise<Forked> done) {
    if (rooms_.contains(fork.request.id))
      done.answer(Error{Errc::already_exists,
                        "there is already a room " + in_quotes(fork.request.id.value)});
    else
      on<msg::Fork>(fork, std::move(done));
  }

  // -- Rooms come and go ------------------------------------------------------------------------

  void on(msg::Put& put) {
    const auto [found, is_new] = rooms_.try_emplace(put.room);
    auto& entry = *found;
    auto& room = entry.second;
    if (!is_new && !room.removal)
      put.last_error.reset();
    if (put.last_error)
      room.record.last_error = std::make_shared<const Error>(*put.last_error);
    room.removal = {};
    room.record.take_spec(put);
    room.record.generation = std::max(room.record.generation, put.last);
    if (room.actor)
      tell(wake(entry), std::move(put));
  }

  void on(msg::Remove& remove, Promise<void> done) {
    const auto room = rooms_.find(remove.room);
    if (room == rooms_.end())
      return done.answer(unknown(remove.room));
    if (stopping_)
      return done.answer(refusal());
    const auto removal = room->second.removal = ++last_ticket_;
    ask(wake(*room),
        msg::Retire{remove.room, removal, RetireMode::now, true,
                    Error{Errc::not_found, "the room was removed"}},
        [this, id = remove.room, removal,
         done = std::make_shared<Promise<void>>(std::move(done))](Result<void> outcome) {
          conclude_removal(id, removal, static_cast<bool>(outcome));
          done->answer(std::move(outcome));
        });
  }

  /// A room that does not close stays out of sight, and keeps trying until it can rest.
  void on(msg::Forget& forget) {
    const auto room = rooms_.find(forget.room);
    if (room == rooms_.end())
      return;
    if (!room->second.actor) {
      rooms_.erase(room);
      return;
    }
    const auto removal = room->second.removal = ++last_ticket_;
    ask(wake(*room),
        msg::Retire{forget.room, removal, RetireMode::now, false,
                    Error{Errc::not_found, "the room was dropped from this host"}, true, true},
        [this, id = forget.room, removal](const Result<void>& outcome) {
          if (outcome || !outcome.error().retryable)
            conclude_removal(id, removal, true);
        });
  }

  void on(msg::OfferToRest& offer) {
    const auto room = rooms_.find(offer.room);
    if (room == rooms_.end() || room->second.feed != sender().id() ||
        room->second.requests != offer.requests_seen)
      return;
    room->second.record = std::move(offer.record);
    end_actor(room->second);
    if (room->second.removal)
      rooms_.erase(room);
  }

  /// The room's next actor counts on from here. Any `Put` that the dead one missed stands.
  void on(msg::RoomDied& died) {
    const auto room = rooms_.find(died.room);
    if (room == rooms_.end() || room->second.feed != sender().id())
      return;
    auto& record = room->second.record;
    died.record.spec = record.spec;
    died.record.spec_error = record.spec_error;
    died.record.generation = std::max(died.record.generation, record.generation);
    record = std::move(died.record);
  }

  // -- Live slots -------------------------------------------------------------------------------

  void on(msg::NeedLiveSlot& request) { live_slots_.request(std::move(request)); }
  void on(msg::QuietChanged& changed) { live_slots_.set_quiet(changed.room, changed.quiet); }
  void on(msg::LeaveLiveSlot& leave) { live_slots_.leave(leave.room); }

  // -- Live agents ------------------------------------------------------------------------------

  void on(msg::NeedAgentSlot& need) {
    agent_slots_.request({sender(), need.start}, need.since, now());
  }
  void on(msg::AgentUseChanged& changed) {
    agent_slots_.set_use({sender(), changed.start}, changed.use);
  }
  void on(msg::LeaveAgentSlot& leave) { agent_slots_.leave({leave.room, leave.start}, now()); }

  // -- Starting agents --------------------------------------------------------------------------

  void on(msg::NeedStartSlot& request) { starts_.request(sender(), request, now()); }
  void on(msg::LeaveStartSlot&) { starts_.leave(sender(), now()); }
  void on(msg::InspectStartQueue&, Promise<StartQueueStatus> done) {
    auto status = starts_.status();
    status.live_agents = agent_slots_.status();
    done.answer(failure_ ? Result<StartQueueStatus>{*failure_} : status);
  }

  // -- Shutting down ----------------------------------------------------------------------------

  void on(msg::Shutdown& shutdown, Promise<void> done) {
    begin_stopping();
    if (!feed_)
      return done.answer(outcome());
    shutdown_waiters_.push_back(std::move(done));
    const auto deadline = now() + shutdown.drain;
    if (shutdown_waiters_.size() > 1 && deadline >= drain_deadline_)
      return;
    drain_deadline_ = deadline;
    drain_timer_.stop();
    if (shutdown.drain <= Millis{0})
      return retire_all(RetireMode::now);
    retire_all(RetireMode::drain);
    drain_timer_.start(shutdown.drain, [this] { retire_all(RetireMode::now); });
  }

  void on(msg::Crashed& crashed) { on_crash(crashed.error); }

  void settle() override {
    if (agent_slots_.undecided())
      share_agent_slots();
    if (live_slots_.undecided())
      share_live_slots();
    while (starts_.can_grant()) {
      const auto [room, start] = starts_.grant(now());
      tell(caf::actor_cast<RoomHandle>(room), msg::StartSlotGranted{start});
    }
    if ((failure_ || !shutdown_waiters_.empty()) && retiring_ == 0)
      finish_shutdown();
  }

private:
  struct Room {
    RoomRecord record;
    /// Null while it rests.
    RoomHandle actor;
    caf::actor_id feed = 0;
    /// Passed on to this actor.
    std::uint64_t requests = 0;
    /// Set while it is being removed.
    Ticket removal;
  };
  using Entry = std::pair<const RoomId, Room>;

  static Error unknown(const RoomId& room) {
    return {Errc::not_found, "there is no room " + in_quotes(room.value)};
  }

  Error refusal() const { return failure_.value_or(shutting_down()); }
  Result<void> outcome() const { return failure_ ? *failure_ : Result<void>{}; }

  template <class M>
  Result<RoomHandle> route(const RoomId& id) {
    const auto room = rooms_.find(id);
    if (failure_ || (stopping_ && (is_new_work<M> || std::is_same_v<M, msg::Recover> ||
                                   (room != rooms_.end() && !room->second.actor))))
      return refusal();
    if (room == rooms_.end() || room->second.removal)
      return unknown(id);
    if (is_new_work<M> && room->second.record.spec_error)
      return *room->second.record.spec_error;
    return wake(*room);
  }

  template <class Answer, class M, class Client>
  void pass_on(M& message, const Client& client) {
    const auto room = route<M>(message.room);
    if (!room)
      return tell(client, Answer{message.ticket, room.error()});
    message.bounce = bounce_to<Answer>(client, message.ticket);
    forward(*room, std::move(message));
  }

  /// The room's actor, for exactly one message.
  const RoomHandle& wake(Entry& entry) {
    auto& [id, room] = entry;
    if (!room.actor) {
      const auto self = handle<msg::HostInbox>();
      const auto& settings = room.record.spec.settings;
      const auto feed = spawn_feed(system(), {setup_.world, id, self, feed_, room.record.event,
                                              settings && settings->tool_names_in_activity});
      room.actor = spawn_room(
          system(), {id, room.record, setup_.world, self, feed, setup_.max_live_generations > 0,
                     setup_.max_starting_agents > 0, setup_.max_live_agents > 0, setup_.listener});
      room.feed = feed.id();
      room.requests = 0;
      monitor(feed.address());
      feeds_.emplace(feed.id(), id);
    }
    ++room.requests;
    return room.actor;
  }

  static void end_actor(Room& room, caf::exit_reason reason = caf::exit_reason::user_shutdown) {
    room.feed = 0;
    if (const auto actor = std::exchange(room.actor, nullptr))
      caf::anon_send_exit(actor, reason);
  }

  /// A room's feed ends last, so its end means that all of the room is gone, asked or not.
  void on_down(const caf::actor_addr& other) override {
    if (feed_.address() == other) {
      feed_ = nullptr;
    } else if (const auto feed = feeds_.extract(other.id())) {
      const auto room = rooms_.find(feed.mapped());
      if (room != rooms_.end() && room->second.feed == other.id())
        end_actor(room->second, caf::exit_reason::kill);
    }
  }

  /// Its table of rooms can no longer be trusted, so it shuts them down and then dies.
  void on_crash(const Error& error) override {
    tell(feed_, msg::Report{{}, {}, event::Warning{error}});
    report_failure(error);
    begin_stopping();
    retire_all(RetireMode::now);
  }

  void report_failure(const Error& error) {
    if (failure_)
      return;
    failure_ = error;
    if (setup_.listener)
      setup_.listener->on_host_failed(error);
  }

  void begin_stopping() {
    if (!std::exchange(stopping_, true) && setup_.on_shutdown)
      setup_.on_shutdown();
  }

  void conclude_removal(const RoomId& id, Ticket removal, bool closed) {
    const auto room = rooms_.find(id);
    if (room == rooms_.end() || room->second.removal != removal)
      return; // It has been put again, or another removal will conclude.
    room->second.removal = {};
    if (!closed)
      return;
    end_actor(room->second);
    rooms_.erase(room);
  }

  void share_live_slots() {
    const auto actor_of = [this](const RoomId& id) {
      const auto room = rooms_.find(id);
      return room == rooms_.end() ? RoomHandle{} : room->second.actor;
    };
    const auto decisions = live_slots_.decide();
    for (const auto& request : decisions.granted)
      tell(actor_of(request.room), msg::LiveSlotDecided{request.start});
    for (const auto& room : decisions.evicted)
      tell(actor_of(room), msg::Evict{});
    for (const auto& request : decisions.refused)
      tell(
          actor_of(request.room),
          msg::LiveSlotDecided{
              request.start, Error{Errc::at_capacity,
                                   fmt::format("every live room is busy (maxLiveGenerations is {})",
                                               setup_.max_live_generations),
                                   true}});
  }

  void share_agent_slots() {
    const auto decisions = agent_slots_.decide(now());
    for (const auto& [room, start] : decisions.granted)
      tell(caf::actor_cast<RoomHandle>(room), msg::AgentSlotGranted{start});
    for (const auto& [room, start] : decisions.kept_waiting)
      tell(caf::actor_cast<RoomHandle>(room), msg::AgentSlotsFull{start, setup_.max_live_agents});
    for (const auto& [room, start] : decisions.giving_way)
      tell(caf::actor_cast<RoomHandle>(room), msg::GiveWay{start});
  }

  void retire_all(RetireMode mode) {
    for (auto& entry : rooms_) {
      if (!entry.second.actor)
        continue;
      ++retiring_;
      ask(wake(entry),
          msg::Retire{entry.first, ++last_ticket_, mode, false, refusal(), false, true},
          [this, id = entry.first](const Result<void>& outcome) {
            --retiring_;
            if (!outcome)
              unclosed_[id] = outcome.error();
          });
    }
  }

  /// Ends the rooms, then the host's feed, so that observers get every event before the answer. A
  /// room that failed to close lives on and keeps trying.
  void finish_shutdown() {
    drain_timer_.stop();
    if ((unclosed_.empty() || failure_) && feed_) {
      if (!std::exchange(rooms_ended_, true))
        for (auto& [id, room] : rooms_)
          end_actor(room, unclosed_.contains(id) ? caf::exit_reason::kill
                                                 : caf::exit_reason::user_shutdown);
      if (feeds_.empty() && !std::exchange(feed_ended_, true)) {
        monitor(feed_.address());
        tell(feed_, msg::EndFeed{outcome()});
      }
      return;
    }
    std::vector<std::string> causes;
    for (const auto& [id, error] : std::exchange(unclosed_, {}))
      causes.push_back(fmt::format("room {}: {}", id.value, error.detail));
    for (auto& waiter : std::exchange(shutdown_waiters_, {}))
      waiter.answer(causes.empty() ? outcome() : Error{Errc::close_failed, join(causes, "; ")});
    if (failure_)
      quit();
  }

  Setup setup_;
  msg::Feed feed_;
  std::unordered_map<RoomId, Room> rooms_;
  std::unordered_map<caf::actor_id, RoomId> feeds_;
  LiveSlots live_slots_;
  StartQueue starts_;
  AgentSlots agent_slots_;
  Ticket last_ticket_;

  std::optional<Error> failure_;
  bool stopping_ = false;
  bool rooms_ended_ = false;
  bool feed_ended_ = false;
  std::list<Promise<void>> shutdown_waiters_;
  std::size_t retiring_ = 0;
  std::map<RoomId, Error> unclosed_;
  Time drain_deadline_;
  Timer drain_timer_{*this};
};

} // namespace

msg::HostService spawn_host(caf::actor_system& system, HostSetup setup) {
  return spawn_actor<HostActor>(system, std::move(setup));
}

} // namespace roomhost
