#include <roomhost/actors/room/room_journal.hpp>

namespace roomhost {
namespace {

constexpr Millis between_recoveries{1000};

} // namespace

RoomJournal::~RoomJournal() {
  refuse_waiters(dropped_request());
}

msg::JournalSettings RoomJournal::settings() const {
  const auto& settings = room_.record.spec.settings;
  return settings ? msg::JournalSettings{settings->limits.journal_value_bytes,
                                         settings->tool_names_in_activity, settings->labels}
                  : msg::JournalSettings{};
}

void RoomJournal::update_settings() {
  room_.actor.tell(actor_, settings());
}

void RoomJournal::open_if_wanted(bool needed) {
  const bool due = recovery_wanted_ && !retry_.running();
  if (!closed() || (!needed && !due && held_.empty() && recoverers_.empty()))
    return;
  actor_ =
      spawn_journal(room_.actor.system(), {room_.world, room_.actor.handle<msg::JournalOwner>(),
                                           room_.id, room_.record.seq, settings()});
  room_.actor.monitor(actor_.address());
  state_ = State::opening;
  called_off_ = false;
}

void RoomJournal::follow(msg::FollowJournal follow) {
  if (state_ == State::open) {
    ++follows_;
    return room_.actor.tell(actor_, std::move(follow));
  }
  if (!follow.unless_open) {
    Client client{room_.actor, follow.follower.address(), follow.ticket};
    return held_.push_back({std::move(client), std::move(follow)});
  }
  if (follow.bounce)
    follow.bounce->cancel();
  room_.actor.tell(follow.follower, msg::WatchEnded{follow.ticket, *follow.unless_open});
}

void RoomJournal::leave(const Departure& departure) {
  held_.remove_if([&](const HeldFollower& held) {
    if (departure.of(held.client) && held.follow.bounce)
      held.follow.bounce->cancel();
    return departure.of(held.client);
  });
  if (followed() && departure.ticket)
    room_.actor.tell(actor_, msg::Unwatch{departure.who, *departure.ticket});
}

void RoomJournal::recover(Promise<void> done) {
  if (journal_ledger(*room_.world) == nullptr)
    return done.answer({});
  recoverers_.push_back(std::move(done));
  recovery_wanted_ = recovery_wanted_ || state_ != State::open;
}

void RoomJournal::conclude_recovery() {
  if (state_ != State::open)
    return;
  for (auto& done : std::exchange(recoverers_, {}))
    done.delegate(actor_, msg::AwaitStored{false});
}

void RoomJournal::close() {
  if (state_ != State::open)
    return;
  state_ = State::closing;
  room_.actor.tell(actor_, msg::CloseJournal{});
}

void RoomJournal::call_off_recovery() {
  called_off_ = true;
  recovery_wanted_ = false;
  retry_.stop();
}

void RoomJournal::end(std::vector<TurnOutcome> outcomes, std::function<void(Seq)> then) {
  auto after = std::make_shared<AfterJournal>();
  after->last = room_.record.seq;
  after->then = std::move(then);
  if (actor_)
    caf::anon_send(actor_, msg::CloseJournal{std::move(outcomes), std::move(after)});
}

void RoomJournal::on(const msg::JournalOpened& opened) {
  const bool was_wanted = std::exchange(recovery_wanted_, false);
  if (!opened.turns) {
    state_ = State::closing;
    refuse_waiters(opened.turns.error());
    // After any other failure the room is gone, or is no longer this host's.
    if (was_wanted && opened.turns.error().code == Errc::storage_failed)
      recover_later();
    return;
  }
  state_ = State::open;
  for (auto& held : std::exchange(held_, {}))
    follow(std::move(held.follow));
}

void RoomJournal::on(const msg::JournalClosed& closed) {
  room_.record.seq = closed.last;
  if (!closed.whole)
    recover_later();
}

std::optional<bool> RoomJournal::on_down(const caf::actor_addr& actor) {
  if (!actor_ || actor_.address() != actor)
    return std::nullopt;
  const bool unasked = std::exchange(state_, State::closed) != State::closing;
  actor_ = nullptr;
  use_ = {};
  follows_ = 0;
  if (unasked) {
    refuse_waiters({Errc::internal, "the journal's actor has crashed"});
    recover_later();
  }
  return unasked;
}

void RoomJournal::recover_later() {
  if (called_off_ || journal_ledger(*room_.world) == nullptr)
    return;
  recovery_wanted_ = true;
  retry_.start(between_recoveries, [] {});
}

void RoomJournal::refuse_waiters(const Error& error) {
  for (auto& done : std::exchange(recoverers_, {}))
    done.answer(error);
  for (const auto& held : std::exchange(held_, {})) {
    if (held.follow.bounce)
      held.follow.bounce->cancel();
    room_.actor.tell(held.follow.follower, msg::WatchEnded{held.follow.ticket, error});
  }
}

} // namespace roomhost
