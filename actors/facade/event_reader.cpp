#include <roomhost/actors/facade/event_reader.hpp>

#include <roomhost/actors/facade/callback_executor.hpp>

#include <deque>

namespace roomhost {
namespace {

Error events_ended() {
  return {Errc::unavailable, "there are no more events"};
}

} // namespace

/// One batch of events, or those who wait for the next. It is used only where handlers run.
class EventReader::Unread {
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
    : callbacks_{host.callbacks()}, unread_{std::make_shared<Unread>()} {
  const auto add = [unread = unread_](std::vector<Event> events, std::function<void()> more) {
    unread->add(std::move(events), std::move(more));
  };
  watch_ = host.watch({std::move(room), after, add},
                      [unread = unread_](const Result<void>& why) { unread->end(why); });
}

EventReader::~EventReader() {
  watch_.cancel();
}

Operation EventReader::next(Handler<Event> done) {
  if (!done)
    done = [](const Result<Event>&) {};
  const auto waiter = std::make_shared<Handler<Event>>(std::move(done));
  if (!callbacks_->post([unread = unread_, waiter] { unread->wait(waiter); }))
    (*waiter)(events_ended());
  return Operation{
      [callbacks = callbacks_, unread = std::weak_ptr{unread_}, given_up = std::weak_ptr{waiter}] {
        callbacks->post([unread, given_up] {
          if (const auto alive = unread.lock())
            alive->give_up(given_up.lock());
        });
      }};
}

} // namespace roomhost
