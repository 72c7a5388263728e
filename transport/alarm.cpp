#include <roomhost/transport/alarm.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace roomhost {

void defer(boost::asio::io_context& loop, std::function<void()> action) {
  boost::asio::post(loop, std::move(action));
}

struct Alarm::State {
  explicit State(boost::asio::io_context& loop) : timer{loop} {}

  boost::asio::steady_timer timer;
  std::function<void()> action;
  /// A wait that has already completed cannot be cancelled, only recognised.
  std::uint64_t round = 0;
};

Alarm::Alarm(boost::asio::io_context& loop) : state_{std::make_shared<State>(loop)} {}
Alarm::~Alarm() = default;

void Alarm::set(std::chrono::nanoseconds delay, std::function<void()> action) {
  state_->action = std::move(action);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr{state_}, round = ++state_->round](auto) {
    if (const auto state = weak.lock(); state && state->round == round)
      std::exchange(state->action, nullptr)();
  });
}

void Alarm::cancel() {
  ++state_->round;
  state_->timer.cancel();
  state_->action = nullptr;
}

bool Alarm::pending() const {
  return state_->action != nullptr;
}

} // namespace roomhost
