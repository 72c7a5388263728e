#include <roomhost/actors/feed/feed.hpp>

#include <roomhost/actors/feed/event_log.hpp>
#include <roomhost/actors/feed/name_gate.hpp>
#include <roomhost/actors/runtime/spawn.hpp>

#include <map>

namespace roomhost {
namespace {

constexpr std::size_t room_replay_events = 256;
constexpr std::size_t host_replay_events = 16 * kib;
/// How far a watcher may fall behind: in a room at all, and in the host beyond the replay.
constexpr std::size_t backlog_events = 2048;
constexpr std::size_t log_bytes = 4 * mib;

constexpr std::size_t batch_events = 256;
/// Any more are served in turn.
constexpr std::size_t few_watchers = 8;
// Work is counted in small events.
constexpr std::size_t bytes_per_work = 256;
constexpr std::size_t batch_work = 32;
constexpr std::size_t slice_work = 256;
constexpr std::size_t ending_work = 128 * kib;

class FeedActor final : public Actor {
public:
  static constexpr const char* name = "feed";
  using Handle = msg::Feed;
  using Setup = FeedSetup;

  FeedActor(caf::scheduled_actor& self, Setup setup)
      : Actor{self}, setup_{std::move(setup)}, log_{setup_.last}, tool_names_{setup_.tool_names} {}

  /// No watch is left unanswered, however the feed ends. It may have no handle left to send with.
  ~FeedActor() override {
    for (const auto& watch : watchers_)
      if (!watch.second.turn)
        caf::anon_send(watch.second.observer, msg::WatchEnded{watch.first.second});
  }

  void on(msg::Report& report) {
    tidy(report.body);
    // A turn from an earlier host may wait on a question before it starts here.
    if (std::holds_alternative<event::TurnStarted>(report.body) ||
        (std::holds_alternative<Question>(report.body) && activity_ == Activity{} &&
         report.turn > activity_owner_))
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
    const auto after = std::min(watch.after.value_or(log_.last()), log_.last());
    const auto place = std::max(after, replay_start());
    const auto observer = watch.observer.address();
    const auto added =
        watchers_.emplace(key_of(observer, watch.ticket),
                          Watcher{watch.observer, watch.turn, place, place.value - after.value});
    if (added.second)
      monitor(observer);
    offer(*added.first);
  }

  void on(msg::MoreEvents& more) {
    if (const auto watch = watchers_.find(key_of(sender(), more.ticket));
        watch != watchers_.end()) {
      watch->second.ready = true;
      offer(*watch);
    }
  }

  void on(msg::Unwatch& unwatch) {
    if (const auto watch = watchers_.find(key_of(unwatch.observer, unwatch.ticket));
        watch != watchers_.end())
      drop(watch);
  }

  void on(msg::OfferToRest& offer) { offer_ = std::move(offer); }

  void on(msg::RoomDied& died) {
    died.record.event = log_.last();
    tell(setup_.host, std::move(died));
  }

  void on(msg::ForgetEvents&) {
    end_watches([](const Watcher& watcher) { return !watcher.turn; });
    forgotten_ = log_.last();
  }

  void on(msg::EndFeed& end) {
    quit();
    end_watches([](const Watcher&) { return true; }, end.result);
  }

  void settle() override {
    serve_queue();
    if (!watchers_.empty())
      return;
    trim(log_.last());
    if (!offer_)
      return;
    offer_->record.event = log_.last();
    tell(setup_.host, *std::exchange(offer_, std::nullopt));
  }

private:
  using Key = std::pair<caf::actor_id, Ticket>;

  struct Watcher {
    msg::Observer observer;
    /// Set for a turn's own client, which sees only that turn.
    TurnId turn;
    /// It is owed what the log has after this.
    EventId place;
    /// Dropped from the log before it got them.
    std::uint64_t missed = 0;
    /// It has taken its last batch.
    bool ready = true;
    /// It is in `queue_`.
    bool queued = false;

    bool wants(const FeedEntry& entry) const { return !turn || turn == entry.turn(); }
  };
  using Watchers = std::map<Key, Watcher>;
  using Watch = Watchers::value_type;

  static Key key_of(const caf::actor_addr& observer, Ticket ticket) {
    return {observer ? observer.id() : 0, ticket};
  }

  void publish(Event&& event) {
    const auto before = log_.last();
    const auto& entry = log_.push(std::move(event), !tool_names_);
    if (setup_.host_feed)
      tell(setup_.host_feed, msg::Relay{shown(entry, false)});
    auto needed = log_.last();
    for (auto& watch : watchers_) {
      auto& watcher = watch.second;
      if (watcher.wants(entry))
        offer(watch);
      else if (watcher.place == before)
        ++watcher.place;
      needed = std::min(needed, watcher.place);
    }
    trim(needed);
  }

  /// The id before the oldest event that a new watch can have replayed.
  EventId replay_start() const {
    const std::uint64_t most = setup_.host ? room_replay_events : host_replay_events;
    const auto last = log_.last().value;
    return std::max({log_.start(), forgotten_, EventId{last - std::min(last, most)}});
  }

  /// Keeps what can be replayed and, within the bounds, what follows `needed`.
  void trim(EventId needed) {
    const auto most = setup_.host ? backlog_events : host_replay_events + backlog_events;
    const auto unwanted = std::min(needed, replay_start());
    while (log_.start() < unwanted ||
           (log_.size() > 1 && (log_.size() > most || log_.text_bytes() > log_bytes))) {
      if (log_.start() >= needed)
        for (auto& watch : watchers_)
          if (watch.second.place == log_.start())
            skip_one(watch.second);
      log_.drop_oldest();
    }
  }

  void skip_one(Watcher& watcher) const {
    watcher.missed += watcher.wants(log_.after(watcher.place)) ? 1 : 0;
    ++watcher.place;
  }

  /// The name gate: no event leaves by another way.
  Event gated(const FeedEntry& entry, bool for_own_client) const {
    auto event = entry.event();
    // A room's own entries do not each keep its id.
    if (setup_.host)
      event.room = setup_.room;
    if (entry.hidden() || !tool_names_)
      hide_tool_names(event.body, for_own_client);
    return event;
  }

  /// An event that cannot be copied is missed.
  Event shown(const FeedEntry& entry, bool for_own_client) const {
    try {
      return gated(entry, for_own_client);
    } catch (const std::bad_alloc&) {
      return gap(entry.id(), entry.turn(), 1);
    }
  }

  Event gap(EventId id, TurnId turn, std::uint64_t count) const {
    return {id, setup_.room, generation_, turn, setup_.world->wall_time(), event::Missed{count}};
  }

  /// A turn's client and the oldest watch, which in a node is its own log, never wait for others.
  bool is_favoured(const Watch& watch) const {
    return watch.second.turn || &watch == &*watchers_.begin();
  }

  void offer(Watch& watch) {
    auto& watcher = watch.second;
    if (!watcher.ready || watcher.queued || (watcher.place == log_.last() && watcher.missed == 0))
      return;
    if (is_favoured(watch)) {
      serve(watch, log_.size());
    } else if (watchers_.size() <= few_watchers) {
      serve(watch, batch_events);
    } else {
      queue_.push_back(watch.first);
      watcher.queued = true;
    }
  }

  /// After each slice of work it waits for a timer, so that I/O and other actors have their turn.
  void serve_queue() {
    for (; !queue_.empty() && work_ < slice_work; queue_.pop_front()) {
      if (const auto watch = watchers_.find(queue_.front()); watch != watchers_.end()) {
        watch->second.queued = false;
        work_ += batch_work + serve(*watch, batch_events);
      }
    }
    if (!queue_.empty() && !pause_.running())
      pause_.start({}, [this] { work_ = 0; });
  }

  /// Sends the next batch, if there is one. Returns the work that its events are.
  std::size_t serve(Watch& watch, std::size_t most) {
    auto& watcher = watch.second;
    const auto count = std::min<std::size_t>(most, log_.last().value - watcher.place.value);
    std::vector<Event> events;
    events.reserve(count + (watcher.missed > 0 ? 1 : 0));
    if (const auto missed = std::exchange(watcher.missed, 0))
      events.push_back(gap(watcher.place, watcher.turn, missed));
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < count; ++i, ++watcher.place) {
      if (const auto& entry = log_.after(watcher.place); watcher.wants(entry)) {
        events.push_back(shown(entry, static_cast<bool>(watcher.turn)));
        bytes += entry.text_bytes();
      }
    }
    if (!events.empty()) {
      tell(watcher.observer, msg::Events{watch.first.second, std::move(events), handle<Handle>()});
      watcher.ready = false;
    }
    return count + bytes / bytes_per_work;
  }

  /// Each gets what it is still owed, whether or not it is ready. If that is too much for all of
  /// them together, the last are told what they missed.
  void end_watches(const std::function<bool(const Watcher&)>& which,
                   const Result<void>& result = {}) {
    std::size_t work = 0;
    for (auto& watch : watchers_) {
      auto& watcher = watch.second;
      if (!which(watcher))
        continue;
      if (work > ending_work && !watcher.turn)
        watcher.missed += log_.last().value - std::exchange(watcher.place, log_.last()).value;
      work += serve(watch, log_.size());
      if (!watcher.turn)
        tell(watcher.observer, msg::WatchEnded{watch.first.second, result});
    }
    drop_watchers(which);
  }

  void drop_watchers(const std::function<bool(const Watcher&)>& which) {
    for (auto watch = watchers_.begin(); watch != watchers_.end();)
      watch = which(watch->second) ? drop(watch) : std::next(watch);
  }

  Watchers::iterator drop(Watchers::iterator watch) {
    demonitor(watch->second.observer.address());
    return watchers_.erase(watch);
  }

  /// Its watchers are best served by going on.
  void on_crash(const Error& error) override {
    msg::Report warning{generation_, {}, event::Warning{error}};
    on(warning);
  }

  void on_down(const caf::actor_addr& other) override {
    drop_watchers([&](const Watcher& watcher) { return watcher.observer.address() == other; });
  }

  Setup setup_;
  EventLog log_;
  /// No event up to this one is replayed.
  EventId forgotten_;
  Generation generation_;
  bool tool_names_;
  TurnId activity_owner_;
  Activity activity_;
  Watchers watchers_;
  /// The watches that wait for their next batch to be made.
  std::deque<Key> queue_;
  /// Done for the queue since the last pause.
  std::size_t work_ = 0;
  Timer pause_{*this};
  std::optional<msg::OfferToRest> offer_;
};

} // namespace

msg::Feed spawn_feed(caf::actor_system& system, FeedSetup setup) {
  return spawn_actor<FeedActor>(system, std::move(setup));
}

} // namespace roomhost
