#include <roomhost/actors/room/room_actor.hpp>

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/overloaded.hpp>
#include <roomhost/transport/lease.hpp>

//   idle      ── work ──────────────────────────────▶ starting
//   starting  ── ready ─────────────────────────────▶ live
//   starting  ── failed, retire, no waiter left ────▶ closing
//   live      ── retire with drain, giving way ─────▶ draining
//   live      ── retire, idle timeout, agent died ──▶ closing
//   live      ── claim lost ────────────────────────▶ closing
//   draining  ── work done, retire ─────────────────▶ closing
//   closing   ── all closed ────────────────────────▶ idle
//   closing   ── a close failed ────────────────────▶ stuck
//   stuck     ── retire, work, back-off ────────────▶ closing

namespace roomhost {
namespace {

constexpr Backoff close_retries{Millis{1000}, Millis{60'000}};
/// How long an idle room keeps its actor, and with it the events for replay.
constexpr Millis rest_after{300'000};

} // namespace

RoomActor::RoomActor(caf::scheduled_actor& self, Setup setup)
    : Actor{self}, room_{*this,
                         std::move(setup.id),
                         std::move(setup.world),
                         std::move(setup.host),
                         std::move(setup.feed),
                         setup.needs_live_slot,
                         setup.needs_start_slot,
                         setup.needs_agent_slot,
                         std::move(setup.record)},
      listener_{std::move(setup.listener)} {}

RoomActor::~RoomActor() {
  const auto gone = dropped_request();
  for (auto* queue : {&set_aside_, &waiting_work_})
    for (auto& work : queue->take())
      queue->refuse(work, gone);
  auto outcomes = turns_.abandon();
  usage_.close_open();
  tell_listener(true);
  // The feed ends after the journal, so the room's next actor never meets this one's writes.
  if (ended_by_owner()) {
    journal_.end(std::move(outcomes),
                 [feed = room_.feed](Seq) { caf::anon_send(feed, msg::EndFeed{}); });
    return;
  }
  const Error died{Errc::internal, "the room's actor has died"};
  room_.record.last_error = std::make_shared<const Error>(died);
  calls_.fence();
  room_.report(event::Warning{died});
  room_.report(event::RoomChanged{RoomState::idle, died});
  journal_.end(
      std::move(outcomes),
      [feed = room_.feed, news = msg::RoomDied{room_.id, room_.record}, gone](Seq last) mutable {
        news.record.seq = last;
        caf::anon_send(feed, std::move(news));
        caf::anon_send(feed, msg::EndFeed{gone});
      });
}

void RoomActor::settle() {
  for (auto before = std::optional<State>{}; before != state_;) {
    before = state_;
    admit_turns();
    track_generation();
    switch (state_) {
    case State::idle:
      while_idle();
      break;
    case State::starting:
      while_starting();
      break;
    case State::live:
      while_live();
      break;
    case State::draining:
      while_draining();
      break;
    case State::closing:
      while_closing();
      break;
    case State::stuck:
      while_stuck();
      break;
    }
  }
  serve_usage();
  const bool quiet =
      state_ == State::closing || (state_ == State::live && !busy() && !turns_.any_queued());
  if (room_.needs_live_slot && std::exchange(quiet_, quiet) != quiet)
    tell(room_.host, msg::QuietChanged{room_.id, quiet});
  if (auto* slot = generation_ ? generation_->agent_slot() : nullptr)
    slot->report(agent_use());
  tell_listener(state_ == State::idle && turns_.empty() && admission_.empty() &&
                saving_errors_ == 0 && !journal_.busy() && !usage_.busy() && !checkpoints_.busy());
}

void RoomActor::tell_listener(bool idle) {
  if (!listener_ || std::exchange(told_idle_, idle) == idle)
    return;
  if (idle)
    listener_->on_room_idle(room_.id, room_.record.last_error != nullptr);
  else
    listener_->on_room_busy(room_.id);
}

// -- What each state waits for --------------------------------------------------------------------

void RoomActor::while_idle() {
  if (!wanted())
    room_.agent_wanted_since.reset();
  // Whoever hears of a failure can count on the ledger having it.
  if (saving_errors_ > 0)
    return state_timer_.stop();
  refuse_set_aside();
  const bool leaving = retirement_.closes_journal();
  if (!turns_.finalized() || admission_.owes_outcome() || !after_recovery_.empty() ||
      checkpoints_.changing() || (leaving && checkpoints_.working()) || !retirement_.conclude())
    return state_timer_.stop();
  if (leaving)
    checkpoints_.forget();
  checkpoints_.on_room_idle();
  admit_turns();
  if (wanted() && checkpoints_.clear()) {
    enter(State::starting);
    refused_ = giving_way_ = false;
    usage_.forget();
    generation_.emplace(room_, ++starts_, std::chrono::ceil<Millis>(not_before_ - now()),
                        turns_.needs_conversation());
    if (room_.tracer != nullptr)
      start_span_ = spans::begin_start(room_.span_under(
          turns_.any_queued() ? turns_.next_trace() : waiting_work_.first_trace()));
  } else if (wanted() || checkpoints_.busy() || !turns_.empty() || !admission_.empty() ||
             journal_.busy() || journal_.followed()) {
    state_timer_.stop();
  } else if (!listeners_.empty() || !journal_.closed()) {
    state_timer_.stop();
    journal_.close();
  } else if (!offered_to_rest_ && !state_timer_.running()) {
    state_timer_.start(rest_after, [this] {
      offered_to_rest_ = true;
      tell(room_.feed, msg::OfferToRest{room_.id, requests_seen_, room_.record});
    });
  }
}

void RoomActor::while_starting() {
  if (const auto failure = generation_->failure()) {
    // A start that fails for want of a sign-in first has the page opened.
    if (failure->code == Errc::sign_in_required &&
        (!generation_->sign_ins().empty() || calls_.browsing()))
      return;
    starts_again_for_turns(*failure) ? set_requests_aside(*failure) : set_work_aside(*failure);
    close(failure);
  } else if (!wanted()) {
    close();
  } else if (generation_->waiting_for_agent()) {
    bound_agent_wait(*generation_->agent_slot());
  } else if (generation_->ready()) {
    end_start_span({});
    enter(State::live);
    last_busy_ = now();
    failed_starts_ = faulty_starts_ = 0;
    if (refusals_ == 0)
      set_last_error(std::nullopt);
    // What waited is served however old the credentials are, or a short lifetime would never serve
    // any.
    for (auto& work : waiting_work_.take())
      serve(std::move(work));
    while (turns_.any_queued() && !turns_.active())
      turns_.begin_next(*generation_);
  }
}

void RoomActor::while_live() {
  if (const auto failure = generation_->failure())
    return close(failure);
  const bool turn_due = turns_.any_queued() && !turns_.active();
  if (refused_ || generation_->credentials_expired() ||
      (turn_due && generation_->credentials_half_spent()))
    return retire(RetireMode::drain);
  while (turns_.any_queued() && !turns_.active() && may_begin_turn())
    turns_.begin_next(*generation_);

  // One timer for the whole state: work only notes the time.
  if (busy() || std::exchange(was_busy_, false))
    last_busy_ = now();
  was_busy_ = busy();
  const auto timeout = generation_->settings()->limits.idle_timeout;
  if (busy() || turns_.any_queued() || timeout == Millis{0} || state_timer_.running())
    return;
  if (const auto left = last_busy_ + timeout - now(); left > Millis{0})
    state_timer_.start(left, [] {});
  else
    close();
}

void RoomActor::while_draining() {
  if (generation_->failure() || (giving_way_ ? has_given_way() : !busy()))
    close(generation_->failure());
}

void RoomActor::while_closing() {
  if (!turns_.finalized() || !calls_.gone() || !relay_.gone())
    return;
  const auto attempt = generation_->resources().close();
  if (!attempt)
    return;
  if (attempt->complete) {
    if (auto* roster = generation_->roster())
      roster->report_closed();
    generation_.reset();
    usage_.close_open();
    failed_closes_ = 0;
    retirement_.note(attempt->error);
    return enter(State::idle, attempt->error);
  }
  fail_to_close(*attempt->error);
}

void RoomActor::fail_to_close(const Error& error) {
  enter(State::stuck, error);
  refuse_set_aside();
  retirement_.answer(error);
  checkpoints_.refuse_rewind(error);
  if (failed_closes_++ > 0) {
    set_work_aside(error);
    refuse_set_aside();
  }
}

void RoomActor::while_stuck() {
  if (wanted())
    retry_close();
  else if (!state_timer_.running())
    state_timer_.start(close_retries.after(failed_closes_), [this] { retry_close(); });
}

void RoomActor::end_start_span(std::string_view error_type) {
  const auto& claim = generation_->resources().claim();
  spans::end_start(start_span_, claim ? claim->generation() : Generation{}, error_type);
}

// -- What moves a room on from outside ------------------------------------------------------------

void RoomActor::retire(RetireMode mode) {
  switch (state_) {
  case State::starting:
    // Queued turns wait for the next generation, as they do in a live room.
    if (mode == RetireMode::now)
      set_requests_aside(
          {Errc::generation_retired, "the room was retired while it was starting", true});
    return close();
  case State::live:
  case State::draining:
    if (mode == RetireMode::drain)
      return enter(State::draining);
    return close();
  case State::stuck:
    return retry_close();
  case State::idle:
  case State::closing:
    return;
  }
}

void RoomActor::close(std::optional<Error> cause) {
  const bool fails_turn = generation_->claim_lost() || generation_->passed_limit() ||
                          (cause && cause->code == Errc::internal);
  // A turn may go on without its agent or its lease, but not without its workspace.
  const bool interrupts =
      cause && (generation_->claim_lost()
                    ? cause->retryable || *cause == lease_lost()
                    : cause->code == Errc::agent_failed || cause->code == Errc::guard_lost);
  end_start_span(name_of(cause ? cause->code : Errc::cancelled));
  generation_->stop();
  enter(State::closing, cause);
  calls_.fence();
  relay_.fence();
  turns_.stop_active(interrupts ? cause : std::nullopt,
                     fails_turn ? generation_->failure() : std::nullopt);
}

/// The room outlives the exception, and so its ids go on. Its generation and its work do not.
void RoomActor::on_crash(const Error& error) {
  // The next actor finishes what this one leaves.
  if (checkpoints_.may_be_stuck())
    return Actor::on_crash(error);
  room_.report(event::Warning{error});
  admission_.refuse_all(error);
  set_work_aside(error);
  if (!generation_) {
    retirement_.note(error);
    return enter(State::idle, error);
  }
  const bool was_closing = generation_->stopped();
  generation_->fail(error);
  close(error);
  // What threw may throw again, so it is tried only after a pause.
  if (was_closing)
    fail_to_close({error.code, error.detail, true});
}

void RoomActor::retry_close() {
  enter(State::closing);
}

void RoomActor::enter(State state, std::optional<Error> error) {
  const auto before = outward_state();
  state_ = state;
  state_timer_.stop();
  if (error || outward_state() != before)
    room_.report(event::RoomChanged{outward_state(), error});
  if (error && !(refused_ && state == State::closing))
    set_last_error(std::move(error));
}

void RoomActor::set_last_error(std::optional<Error> error) {
  auto& last = room_.record.last_error;
  if (!error_unsaved_ && (last ? error == *last : !error))
    return;
  last = error ? std::make_shared<const Error>(*error) : nullptr;
  if (auto* ledger = room_.world->ledger()) {
    ledger->replace_last_error(room_.id, std::move(error), mailer<msg::LastErrorSaved>());
    ++saving_errors_;
  }
}

RoomState RoomActor::outward_state() const {
  constexpr auto outward =
      std::to_array({RoomState::idle, RoomState::starting, RoomState::live, RoomState::retiring,
                     RoomState::retiring, RoomState::stuck});
  return outward.at(static_cast<std::size_t>(state_));
}

// -- Work -----------------------------------------------------------------------------------------

void RoomActor::serve(Work&& work) {
  const auto* catalog = generation_->roster()->catalog();
  const bool needs_catalog = std::holds_alternative<msg::Call>(work.what) ||
                             std::holds_alternative<Pending<msg::ListTools>>(work.what);
  if (needs_catalog && catalog == nullptr)
    return waiting_work_.refuse(work, native_refusal());
  std::visit(Overloaded{
                 [&](msg::Call& call) {
                   if (call.method == Method::call_tool)
                     calls_.start(*generation_, std::move(work.client), std::move(call));
                   else
                     relay_.start(*generation_, std::move(work.client), std::move(call));
                 },
                 [&](Pending<msg::Start>& start) {
                   generation_->tell_connections(msg::Revive{});
                   start.promise.answer({});
                 },
                 [&](Pending<msg::ListTools>& list) { list.promise.answer(catalog->tools()); },
                 [&](Pending<msg::ReadConversation>& read) { read_conversation(std::move(read)); },
             },
             work.what);
}

void RoomActor::read_conversation(Pending<msg::ReadConversation> read) {
  if (!generation_->agent())
    return read.promise.answer(Json::trusted("[]"));
  ask(generation_->agent(), std::move(read.request),
      [this,
       done = std::make_shared<Promise<Json>>(std::move(read.promise))](Result<Json> messages) {
        --reads_;
        done->answer(std::move(messages));
      });
  ++reads_;
}

void RoomActor::set_work_aside(const Error& error) {
  turns_.set_aside();
  set_requests_aside(error);
}

void RoomActor::set_requests_aside(const Error& error) {
  for (auto& work : waiting_work_.take())
    set_aside_.add(std::move(work));
  if (!set_aside_for_)
    set_aside_for_ = error;
}

void RoomActor::refuse_set_aside() {
  const auto error = std::exchange(set_aside_for_, std::nullopt);
  if (!error)
    return;
  for (auto& work : set_aside_.take())
    set_aside_.refuse(work, *error);
  turns_.fail_set_aside(*error);
}

/// Keeps an open generation's catalog, subscriptions, sign-ins and pace of reading up to date.
void RoomActor::track_generation() {
  auto* generation = unfenced();
  if (generation == nullptr || generation->roster() == nullptr)
    return;
  generation->settle();
  relay_.settle(*generation);
  if (!generation->sign_ins().empty() && !generation->roster()->awaits_platform())
    for (const auto& url : std::exchange(generation->sign_ins(), {}))
      calls_.start_in_browser(*generation, {*this, {}, {}}, url, std::nullopt);
  generation->pause_reading(calls_.results_piled_up());
  const auto* catalog = generation->roster()->catalog();
  if (catalog == nullptr || catalog->fingerprint() == room_.record.tools_fingerprint)
    return;
  // Before its first catalog, nobody can have seen another.
  if (std::exchange(room_.record.tools_fingerprint, catalog->fingerprint())) {
    room_.report(event::ToolsChanged{catalog->tools()->size()});
    listeners_.announce({Notice::Kind::tools_changed});
  }
}

RoomHandle spawn_room(caf::actor_system& system, RoomSetup setup) {
  return spawn_actor<RoomActor>(system, std::move(setup));
}

} // namespace roomhost
