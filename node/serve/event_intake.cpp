#include <roomhost/node/serve/event_intake.hpp>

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
  if (!current_wait_)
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
  after(gathering_period, &EventIntake::fetch_gathered);
}

void EventIntake::after(Millis delay, void (EventIntake::*action)()) {
  current_wait_ = std::make_shared<const bool>();
  timer_.expires_after(delay);
  timer_.async_wait([this, action, wait = std::weak_ptr{current_wait_}](boost::system::error_code) {
    if (!wait.expired())
      (this->*action)();
  });
}

void EventIntake::fetch_gathered() {
  std::exchange(more_, nullptr)();
  after(longest_wait_for_a_batch, &EventIntake::release_waiters);
}

void EventIntake::release_waiters() {
  current_wait_ = nullptr;
  for (const auto& waiter : std::exchange(waiters_, {}))
    waiter();
}

} // namespace roomhost::serve
