#include <roomhost/actors/feed/feed.hpp>

#include <roomhost/actors/feed/event_queue.hpp>
#include <roomhost/actors/feed/name_gate.hpp>
#include <roomhost/actors/runtime/spawn.hpp>

#include <list>

namespace roomhost {
namespace {

constexpr std::size_t room_replay_events = 256;
constexpr std::size_t room_backlog_events = 2048;
constexpr std::size_t host_events = 16 * kib;
constexpr std::size_t queue_bytes = 4 * mib;

class FeedActor final : public Actor {
public:
  static constexpr const char* name = "feed";
  using Handle = msg::Feed;
  using Setup = FeedSetup;

  FeedActor(caf::scheduled_actor& self, Setup setup)
      : Actor{self}, setup_{std::move(setup)}, last_{setup_.last}, tool_names_{setup_.tool_names},
        replay_{setup_.host ? room_replay_events : host_events, queue_bytes} {}

  void on(msg::Report& report) {
    tidy(report.body);
    if (std::holds_alternative<event::TurnStarted>(report.body))
      activity_owner_ = report.turn;
    if (const auto* activity = std::get_if<Activity>(&report.body)) {
      if (report.turn != activity_owner_ || *activity == activity_)
        return;
      activity_ = *activity;
    }
    generation_ = std::max(generation_, report.generation);
    publish({.generation = report.generation,
             .turn = report.turn,
             .time = setup_.world->wall_time(),
             .body = std::move(report.body)});
  }

  void on(msg::ReportTurnEnd& ended, Promise<void> done) {
    const auto turn = ended.outcome.turn;
    msg::Report report{ended.generation, turn, event::TurnEnded{std::move(ended.outcome)}};
    on(report);
    end_watches([&](const Watcher& watcher) { return watcher.turn == turn; });
    done.answer({});
  }

  void on(msg::Relay& relay) { publish(std::move(relay.event)); }
  void on(msg::ShowToolNames& show) { tool_names_ = show.shown; }

  void on(msg::CompleteStatus& partial, Promise<RoomStatus> done) {
    partial.status.activity = {activity_.kind, tool_names_ ? activity_.tool : ""};
    done.answer(std::move(partial.status));
  }

  void on(msg::Watch& watch) {
    Watcher watcher{watch.observer, watch.ticket, watch.turn,
                    EventQueue{setup_.host ? room_backlog_events : host_events, queue_bytes}};
    if (watch.after && *watch.after < last_) {
      const auto kept =
          std::min<std::uint64_t>(replay_.entries().size(), last_.value - watch.after->value);
      watcher.owed.add_missed(last_.value - watch.after->value - kept);
      for (const auto& entry : replay_.entries())
        if (entry.id() > *watch.after)
          watcher.owed.push(entry);
    }
    monitor(watch.observer.address());
    serve(watchers_.emplace_back(std::move(watcher)));
  }

  void on(msg::MoreEvents& more) {
    for (auto& watcher : watchers_) {
      if (watcher.is(sender(), more.ticket)) {
        watcher.ready = true;
        serve(watcher);
      }
    }
  }

  void on(msg::Unwatch& unwatch) {
    drop_watchers([&](const Watcher& each) { return each.is(unwatch.observer, unwatch.ticket); });
  }

  void on(msg::OfferToRest& offer) { offer_ = std::move(offer); }

  void on(msg::ForgetEvents&) {
    end_watches([](const Watcher& watcher) { return !watcher.turn; });
    replay_.clear();
  }

  void on(msg::EndFeed&) {
    end_watches([](const Watcher&) { return true; });
    quit();
  }

  void settle() override {
    if (!offer_ || !watchers_.empty())
      return;
    offer_->record.event = last_;
    tell(setup_.host, *std::exchange(offer_, std::nullopt));
  }

private:
  struct Watcher {
    msg::Observer observer;
    Ticket ticket;
    /// Set for a turn's own client, which sees only that turn.
    TurnId turn;
    EventQueue owed;
    /// It has taken its last batch.
    bool ready = true;

    bool is(const caf::actor_addr& who, Ticket which) const {
      return ticket == which && observer.address() == who;
    }
  };

  void publish(Event&& event) {
    event.id = ++last_;
    FeedEntry entry{std::move(event), !tool_names_};
    if (setup_.host_feed)
      tell(setup_.host_feed, msg::Relay{shown(entry, false)});
    for (auto& watcher : watchers_) {
      if (watcher.turn && watcher.turn != entry.turn())
        continue;
      watcher.owed.push(entry);
      serve(watcher);
    }
    replay_.push(std::move(entry));
  }

  /// The name gate: no event leaves by another way.
  Event shown(const FeedEntry& entry, bool for_own_client) const {
    auto event = entry.event();
    // A room's own entries do not each keep its id.
    if (setup_.host)
      event.room = setup_.room;
    if (entry.hidden() || !tool_names_)
      hide_tool_names(event.body, for_own_client);
    return event;
  }

  void serve(Watcher& watcher) {
    if (!watcher.ready || watcher.owed.empty())
      return;
    const auto& owed = watcher.owed.entries();
    std::vector<Event> events;
    events.reserve(owed.size());
    if (const auto count = watcher.owed.missed())
      events.push_back({owed.empty() ? last_ : EventId{owed.front().id().value - 1}, setup_.room,
                        generation_, watcher.turn, setup_.world->wall_time(),
                        event::Missed{count}});
    for (const auto& entry : owed)
      events.push_back(shown(entry, static_cast<bool>(watcher.turn)));
    watcher.owed.clear();
    watcher.ready = false;
    tell(watcher.observer, msg::Events{watcher.ticket, std::move(events), handle<Handle>()});
  }

  /// Each gets what it is still owed, whether or not it is ready.
  void end_watches(const std::function<bool(const Watcher&)>& which) {
    for (auto& watcher : watchers_) {
      if (!which(watcher))
        continue;
      watcher.ready = true;
      serve(watcher);
      if (!watcher.turn)
        tell(watcher.observer, msg::WatchEnded{watcher.ticket});
    }
    drop_watchers(which);
  }

  void drop_watchers(const std::function<bool(const Watcher&)>& which) {
    std::erase_if(watchers_, [&](const Watcher& watcher) {
      if (!which(watcher))
        return false;
      demonitor(watcher.observer.address());
      return true;
    });
  }

  void on_down(const caf::actor_addr& other) override {
    drop_watchers([&](const Watcher& watcher) { return watcher.observer.address() == other; });
  }

  Setup setup_;
  EventId last_;
  Generation generation_;
  bool tool_names_;
  TurnId activity_owner_;
  Activity activity_;
  EventQueue replay_;
  std::list<Watcher> watchers_;
  std::optional<msg::OfferToRest> offer_;
};

} // namespace

msg::Feed spawn_feed(caf::actor_system& system, FeedSetup setup) {
  return spawn_actor<FeedActor>(system, std::move(setup));
}

} // namespace roomhost
