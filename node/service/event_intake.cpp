#include <roomhost/node/service/event_intake.hpp>

#include <utility>

namespace roomhost::serve {
namespace {

constexpr Millis gathering_period{10};
/// With fewer in a period, the timer would cost more than it saves.
constexpr std::size_t events_worth_gathering = 8;
/// If no event has gathered, no batch comes.
constexpr Millis longest_wait_for_a_batch{100};

} // namespace

void EventIntake::watch(Host& host) {
  EventSink sink = [this](const std::vector<Event>& events, std::function<void()> more) {
    take(events, std::move(more));
  };
  host.watch({.on_events = std::move(sink)}, [](const Result<void>&) {});
}

void EventIntake::catch_up(std::function<void()> done) {
  if (!wait_.pending())
    return done();
  waiters_.push_back(std::move(done));
  if (more_)
    fetch_gathered();
}

void EventIntake::take(const std::vector<Event>& events, std::function<void()> more) {
  for (const auto& event : events)
    record_(event);
  more_ = nullptr;
  release_waiters();
  if (const auto now = Clock::now(); now >= period_end_) {
    period_end_ = now + gathering_period;
    events_in_period_ = 0;
  }
  events_in_period_ += events.size();
  if (events_in_period_ < events_worth_gathering)
    return more();
  more_ = std::move(more);
  wait_.set(gathering_period, [this] { fetch_gathered(); });
}

void EventIntake::fetch_gathered() {
  std::exchange(more_, nullptr)();
  wait_.set(longest_wait_for_a_batch, [this] { release_waiters(); });
}

void EventIntake::release_waiters() {
  wait_.cancel();
  for (const auto& waiter : std::exchange(waiters_, {}))
    waiter();
}

} // namespace roomhost::serve
