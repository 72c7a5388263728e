#include <roomhost/actors/room/room_actor.hpp>

#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Before the next start, after the second refusal in a row and each later one.
constexpr Backoff refusal_delays{Millis{1000}, Millis{30'000}};

bool needs_new_generation(const RoomSpec& before, const RoomSpec& after, SpecChange change) {
  // Work is admitted by the spec, so a generation must be of the kind that the spec describes.
  if (change == SpecChange::next_generation)
    return before.settings->agent.has_value() != after.settings->agent.has_value() ||
           delivers_natively(*before.settings) != delivers_natively(*after.settings);
  auto settings = *after.settings;
  settings.tool_names_in_activity = before.settings->tool_names_in_activity;
  settings.budget = before.settings->budget;
  settings.labels = before.settings->labels;
  settings.files = before.settings->files;
  return before.workspace != after.workspace || *before.settings != settings;
}

std::string server_label(RoomGeneration& generation, std::size_t server) {
  return "server " + in_quotes(generation.roster()->servers()[server].status.name);
}

} // namespace

Error RoomActor::native_refusal() {
  return {Errc::native_delivery, "in native delivery only the agent is connected to the servers"};
}

void RoomActor::heard_from_client(const std::shared_ptr<Bounce>& bounce) {
  if (bounce)
    bounce->cancel();
  ++requests_seen_;
  offered_to_rest_ = false;
}

// -- Work -----------------------------------------------------------------------------------------

void RoomActor::admit(Work work) {
  work.came = last_busy_ = now();
  if (state_ == State::live)
    serve(std::move(work));
  else
    waiting_work_.add(std::move(work));
}

void RoomActor::on(msg::Start& start, Promise<void> done) {
  heard_from_client();
  admit({{*this, sender(), start.ticket}, Pending<msg::Start>{start, std::move(done)}});
}

void RoomActor::on(msg::ListTools& list, Promise<ToolList> done) {
  heard_from_client();
  if (delivers_natively(room_.settings()))
    return done.answer(native_refusal());
  admit({{*this, sender(), list.ticket}, Pending<msg::ListTools>{list, std::move(done)}});
}

void RoomActor::on(msg::ReadConversation& read, Promise<Json> done) {
  heard_from_client();
  admit({{*this, sender(), read.ticket}, Pending<msg::ReadConversation>{read, std::move(done)}});
}

void RoomActor::on(msg::Call& call) {
  Client client{*this, call};
  heard_from_client(call.bounce);
  if (room_.tracer != nullptr && !call.trace && call.context)
    call.trace = spans::context_in(*room_.tracer, call.context->meta);
  if (call.method == Method::unsubscribe)
    return relay_.unsubscribe(call);
  const auto allowed =
      delivers_natively(room_.settings()) ? native_refusal() : calls_.has_room(call, waiting());
  if (!allowed)
    return room_.refuse(call, allowed.error());
  admit({std::move(client), std::move(call)});
}

void RoomActor::on(msg::OpenAuthorizationUrl& open, Promise<void> done) {
  heard_from_client();
  if (state_ != State::live)
    return done.answer(Error{Errc::not_live, "the room is not live", true});
  if (generation_->roster()->catalog() == nullptr)
    return done.answer(native_refusal());
  calls_.start_in_browser(*generation_, {*this, sender(), open.ticket}, open.url, std::move(done));
}

void RoomActor::on(msg::AgentCall& call) {
  auto* generation = unfenced();
  if (generation == nullptr)
    return;
  if (const auto allowed = calls_.has_room(call.call, waiting()); !allowed)
    return room_.refuse(call.call, allowed.error());
  calls_.start_for_agent(*generation, std::move(call),
                         turns_.active() ? turns_.latest() : TurnId{});
}

// -- Control --------------------------------------------------------------------------------------

void RoomActor::on(msg::Put& put) {
  heard_from_client();
  const auto before = room_.record.spec;
  room_.record.take_spec(put);
  room_.record.generation =
      std::max(room_.record.generation, generation_ ? Generation{} : put.last);
  if (put.last_error && !room_.record.last_error)
    room_.record.last_error = std::make_shared<const Error>(std::move(*put.last_error));
  if (put.spec_error)
    return;
  tell(room_.feed, msg::ShowToolNames{room_.settings().tool_names_in_activity});
  turns_.update_span_naming();
  journal_.update_settings();
  if (!before.settings)
    return;
  const auto& budget = room_.settings().budget;
  const bool has_budget = budget == before.settings->budget || unfenced() == nullptr ||
                          (state_ != State::starting && generation_->take_budget(budget));
  if (has_budget && !needs_new_generation(before, room_.record.spec, put.change))
    return;
  refusals_ = 0;
  not_before_ = {};
  if (state_ == State::starting)
    close(); // Its waiters wait on, for a start with the new spec.
  else if (state_ == State::live)
    retire(RetireMode::drain);
}

void RoomActor::on(msg::Retire& request, Promise<void> done) {
  heard_from_client();
  retirement_.join(request, std::move(done));
  if (request.suspends && !request.refusal)
    request.refusal = {Errc::unavailable, "the room is moving to another host", true};
  retire_turns(request);
  if (journal_.recovering())
    after_recovery_.emplace_back([this, request](const Result<void>&) {
      retire_turns(request);
      if (request.refusal)
        turns_.fail_set_aside(*request.refusal);
    });
  if (request.refusal) {
    admission_.refuse_all(*request.refusal, request.suspends);
    journal_.refuse_waiters(*request.refusal);
    set_requests_aside(*request.refusal);
  }
  retire(request.mode);
  if (request.refusal && state_ != State::closing)
    refuse_set_aside();
}

void RoomActor::on(msg::Evict&) {
  if (state_ == State::live)
    retire(RetireMode::drain);
}

RoomStatus recorded_status(const RoomId& id, const RoomRecord& record) {
  auto status = resting_status(id, record);
  if (const auto& settings = record.spec.settings; settings && settings->agent)
    status.agent = status_of(*settings->agent);
  return status;
}

void RoomActor::on(msg::Inspect&, Promise<RoomStatus> done) {
  heard_from_client();
  auto status = recorded_status(room_.id, room_.record);
  status.state = outward_state();
  status.pending_calls = calls_.pending() + waiting().calls;
  if (generation_)
    generation_->describe(status);
  turns_.describe(status);
  done.delegate(room_.feed, msg::CompleteStatus{std::move(status)});
}

void RoomActor::on(msg::Watch& watch) {
  heard_from_client(watch.bounce);
  watch.turn = {};
  retirement_.admit(std::move(watch));
}

void RoomActor::on(msg::Listen& listen) {
  heard_from_client(listen.bounce);
  retirement_.admit(std::move(listen));
}

// -- Leaving --------------------------------------------------------------------------------------

void RoomActor::on(msg::Leave& leave) {
  // The agent leaves its calls directly, and names no room.
  if (!leave.room.value.empty())
    heard_from_client();
  const Departure departure{sender(), leave.ticket};
  depart(departure);
  if (!admission_.leave(departure) && !turns_.leave(departure))
    tell(room_.feed, msg::Unwatch{departure.who, leave.ticket});
}

void RoomActor::depart(const Departure& departure) {
  calls_.leave(departure);
  relay_.leave(departure);
  waiting_work_.leave(departure);
  set_aside_.leave(departure);
  retirement_.leave(departure);
  listeners_.leave(departure);
  journal_.leave(departure);
  checkpoints_.leave(departure);
}

void RoomActor::on_down(const caf::actor_addr& other) {
  if (calls_.on_down(other) || relay_.on_down(other))
    return;
  if (const auto in_use = journal_.on_down(other)) {
    if (*in_use)
      on_journal_lost();
    return;
  }
  depart({other});
  const bool turn_crashed = turns_.on_down(other);
  if (!generation_)
    return;
  generation_->fail(generation_->resources().on_down(other));
  if (turn_crashed)
    generation_->fail(Error{Errc::internal, "the actor of a turn has crashed"});
}

void RoomActor::on_crash_of(const caf::actor_addr& child, const Error& error) {
  room_.report(event::Warning{error});
  turns_.on_crash_of(child, error);
  if (generation_ && generation_->resources().has_child(child))
    generation_->fail(error);
}

// -- Children and the world -----------------------------------------------------------------------

void RoomActor::on(msg::Claimed& claimed) {
  generation_->resources().on(claimed);
  on<msg::Claimed>(claimed);
}

void RoomActor::on(msg::OverlayWritten& written) {
  generation_->resources().on(written);
  on<msg::OverlayWritten>(written);
}

void RoomActor::on(msg::CallFinished& finished) {
  calls_.forget_actor(sender());
  const auto server = calls_.server_of(finished.call);
  if (!server) {
    relay_.on(finished);
    return;
  }
  const bool served = static_cast<bool>(finished.result);
  if (served)
    relay_.on_result(*generation_, *server, *finished.result);
  calls_.on(finished);
  if (served && refusals_ > 0)
    on_served_by(server_label(*generation_, *server));
}

void RoomActor::on(msg::RoomDeleted& deleted) {
  if (deleted.result)
    usage_.on_room_deleted();
  retirement_.on_erased(deleted.result);
}

void RoomActor::on(msg::ServerChanged& changed) {
  auto* generation = unfenced();
  if (generation == nullptr)
    return;
  const auto before = generation->roster()->servers()[changed.server].status.state;
  generation->on(changed);
  if (changed.state == ServerState::ready && before != ServerState::ready)
    relay_.on_ready(*generation, changed.server);
}

void RoomActor::on(msg::ServerNoticed& noticed) {
  if (auto* generation = unfenced())
    relay_.on_notice(*generation, noticed);
}

void RoomActor::on(msg::LastErrorSaved& saved) {
  --saving_errors_;
  error_unsaved_ = !saved.result;
  // After any other failure the room is gone, or is no longer this host's.
  if (error_unsaved_ && saved.result.error().code == Errc::storage_failed)
    room_.report(event::Warning{
        {Errc::storage_failed, "the last error was not saved: " + saved.result.error().detail}});
}

void RoomActor::on(msg::CredentialsRefused& refused) {
  if (auto* generation = unfenced())
    on_refused_by(server_label(*generation, refused.server));
}

void RoomActor::on_served_by(std::string_view refuser) {
  if (refusals_ == 0 || refused_ || refuser != refuser_)
    return;
  refusals_ = 0;
  set_last_error(std::nullopt);
}

void RoomActor::on_refused_by(std::string refuser) {
  if (unfenced() == nullptr || std::exchange(refused_, true))
    return;
  refuser_ = std::move(refuser);
  const auto delay = refusal_delays.after(refusals_++);
  not_before_ = now() + delay;
  Error error{Errc::credentials_refused,
              fmt::format("{} refused the resolver's credentials ({} in a row); the next "
                          "start waits {} ms and resolves afresh",
                          refuser_, refusals_, delay.count()),
              true};
  room_.report(event::Warning{error});
  set_last_error(std::move(error));
}

} // namespace roomhost
