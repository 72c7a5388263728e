#include <roomhost/actors/facade/event_reader.hpp>

#include <roomhost/actors/facade/outlet.hpp>

#include <deque>

namespace roomhost {
namespace {

Error events_ended() {
  return {Errc::unavailable, "there are no more events"};
}

} // namespace

/// One batch of events, or those who wait for the next. It is used only where handlers run.
class EventReader::Backlog {
public:
  using Waiter = std::shared_ptr<Handler<Event>>;

  void add(std::vector<Event> events, std::function<void()> more) {
    std::move(events.begin(), events.end(), std::back_inserter(events_));
    more_ = std::move(more);
    hand_out();
  }

  void end(const Result<void>& why) {
    end_ = why ? events_ended() : why.error();
    hand_out();
  }

  void wait(Waiter waiter) {
    waiters_.push_back(std::move(waiter));
    hand_out();
  }

  void give_up(const Waiter& waiter) {
    if (std::erase(waiters_, waiter) > 0)
      (*waiter)(Error{Errc::cancelled, "the operation was cancelled"});
  }

private:
  void hand_out() {
    while (!waiters_.empty() && (!events_.empty() || end_)) {
      const auto waiter = take_first(waiters_);
      (*waiter)(events_.empty() ? Result<Event>{*end_} : take_first(events_));
    }
    if (events_.empty() && more_)
      std::exchange(more_, nullptr)();
  }

  template <class T>
  static T take_first(std::deque<T>& queue) {
    auto first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

  std::deque<Event> events_;
  std::function<void()> more_;
  std::deque<Waiter> waiters_;
  std::optional<Error> end_;
};

EventReader::EventReader(Host& host, std::optional<RoomId> room, std::optional<EventId> after)
    : outlet_{host.outlet()}, backlog_{std::make_shared<Backlog>()} {
  const auto add = [backlog = backlog_](std::vector<Event> events, std::function<void()> more) {
    backlog->add(std::move(events), std::move(more));
  };
  watch_ = host.watch({std::move(room), after, add},
                      [backlog = backlog_](const Result<void>& why) { backlog->end(why); });
}

EventReader::~EventReader() {
  watch_.cancel();
}

Operation EventReader::next(Handler<Event> done) {
  if (!done)
    done = [](const Result<Event>&) {};
  const auto waiter = std::make_shared<Handler<Event>>(std::move(done));
  if (!outlet_->post([backlog = backlog_, waiter] { backlog->wait(waiter); }))
    (*waiter)(events_ended());
  return Operation{
      [outlet = outlet_, backlog = std::weak_ptr{backlog_}, given_up = std::weak_ptr{waiter}] {
        outlet->post([backlog, given_up] {
          if (const auto alive = backlog.lock())
            alive->give_up(given_up.lock());
        });
      }};
}

} // namespace roomhost
