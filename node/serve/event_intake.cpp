#include <roomhost/node/serve/event_intake.hpp>

#include <utility>

namespace roomhost::serve {
namespace {

constexpr Millis gathering_period{10};
/// With fewer in a period, the timer would cost more than it saves.
constexpr std::size_t events_worth_gathering = 8;

} // namespace

void EventIntake::watch(Host& host) {
  EventSink sink = [this](const std::vector<Event>& events, std::function<void()> more) {
    take(events, std::move(more));
  };
  host.watch({.on_events = std::move(sink)}, [](const Result<void>&) {});
}

void EventIntake::catch_up(std::function<void()> done) {
  waiters_.push_back(std::move(done));
  if (more_) {
    ask_for_more();
    // If none has gathered, no batch comes.
    after_a_period(&EventIntake::release_waiters);
  } else if (waiters_.size() == 1) {
    release_waiters();
  }
}

void EventIntake::take(const std::vector<Event>& events, std::function<void()> more) {
  for (const auto& event : events)
    record_(event);
  release_waiters();
  if (const auto now = Clock::now(); now >= period_end_) {
    period_end_ = now + gathering_period;
    events_in_period_ = 0;
  }
  events_in_period_ += events.size();
  current_wait_ = nullptr;
  more_ = std::move(more);
  if (events_in_period_ < events_worth_gathering)
    ask_for_more();
  else
    after_a_period(&EventIntake::ask_for_more);
}

void EventIntake::after_a_period(void (EventIntake::*action)()) {
  current_wait_ = std::make_shared<const bool>();
  timer_.expires_after(gathering_period);
  timer_.async_wait([this, action, wait = std::weak_ptr{current_wait_}](boost::system::error_code) {
    if (!wait.expired())
      (this->*action)();
  });
}

void EventIntake::ask_for_more() {
  std::exchange(more_, nullptr)();
}

void EventIntake::release_waiters() {
  for (const auto& waiter : std::exchange(waiters_, {}))
    waiter();
}

} // namespace roomhost::serve
