#pragma once

#include <roomhost/actors/runtime/promise.hpp>

#include <functional>
#include <map>

namespace roomhost {

using Time = caf::actor_clock::time_point;

/// The state of one actor, which exists from its first activation until it ends.
///
/// An actor is a class with a `Handle` type, a `Setup` struct, and one `on(Message&)`, or
/// `on(Request&, Promise<Reply>)`, for each message that its handle accepts. See spawn.hpp.
class Actor {
public:
  explicit Actor(caf::scheduled_actor& self);
  virtual ~Actor() = default;
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  /// Runs after every message, reply and timer: where an actor acts on the state it is now in.
  virtual void settle() {}

  /// Every message, reply and timer is taken through this, so that no exception goes unreported.
  template <class Step>
  void take_step(const Step& step, const std::type_info* message = nullptr) {
    try {
      step();
      settle();
    } catch (...) {
      recover(message);
    }
  }

  caf::scheduled_actor& self() const { return self_; }
  caf::actor_system& system() const { return self_.system(); }
  Time now() const { return self_.clock().now(); }
  /// Of the message being handled.
  caf::actor_addr sender() const {
    return caf::actor_cast<caf::actor_addr>(self_.current_sender());
  }
  void quit() { self_.quit(); }
  /// For a destructor: whether its owner ended it, rather than a crash or a kill.
  bool ended_by_owner() const { return self_.fail_state() == caf::exit_reason::user_shutdown; }

  /// `Handle` is this actor's own, or a part of it.
  template <class Handle>
  Handle handle() const {
    return caf::actor_cast<Handle>(self_.ctrl());
  }

  template <Message M, Accepting<M> Handle>
  void tell(const Handle& to, M message) const {
    static_assert(!Request<M>);
    if (to)
      to->eq_impl(caf::make_message_id(), self_.ctrl(), self_.context(), std::move(message));
  }

  /// Passes a message on in its sender's name.
  template <Message M, Accepting<M> Handle>
  void forward(const Handle& to, M message) const {
    to->eq_impl(caf::make_message_id(), self_.current_sender(), self_.context(),
                std::move(message));
  }

  /// Has no deadline, because in CAF 0.17 one outlives its answer.
  template <Request M, Accepting<M> Handle>
  void ask(const Handle& to, M message, const Handler<typename M::Reply>& done) {
    const auto id = self_.new_request_id(caf::message_priority::normal);
    self_.add_multiplexed_response_handler(
        id.response_id(),
        {[this, done](Result<typename M::Reply>& result) {
           take_step([&] { done(std::move(result)); });
         },
         [this, done](caf::error&) {
           take_step([&] { done(Error{Errc::unavailable, "the receiver has gone", true}); });
         }});
    to->eq_impl(id, self_.ctrl(), self_.context(), std::move(message));
  }

  /// A function for the outside world, on any thread, that sends this actor `M{first..., rest...}`.
  /// It does not keep the actor alive.
  template <Message M, class... First>
  auto mailer(First... first) const {
    return [to = self_.address(), first...](auto... rest) {
      if (const auto actor = caf::actor_cast<caf::actor>(to))
        caf::anon_send(actor, M{first..., std::move(rest)...});
    };
  }

  /// `on_down` follows the other's death. Each `monitor` is undone by one `demonitor`.
  void monitor(const caf::actor_addr& other);
  void demonitor(const caf::actor_addr& other);

protected:
  virtual void on_down(const caf::actor_addr& /*other*/) {}
  /// Comes before `on_down`, if the other died of an exception.
  virtual void on_crash_of(const caf::actor_addr& /*other*/, const Error& /*error*/) {}

  /// A step has thrown. By default the actor dies, as it does if this throws too.
  virtual void on_crash(const Error& error);

private:
  void recover(const std::type_info* message, unsigned tries = 1);

  caf::scheduled_actor& self_;
  std::map<caf::actor_id, std::size_t> monitored_;
};

/// One purpose's timer. Starting it again, stopping it or destroying it frees its clock entry, and
/// then it does not fire even if it was already due.
class Timer {
public:
  explicit Timer(Actor& owner) : owner_{owner} {}
  ~Timer() { stop(); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void start(caf::timespan delay, std::function<void()> fire);
  void stop();
  bool running() const { return id_.has_value(); }

private:
  Actor& owner_;
  std::optional<caf::message_id> id_;
};

} // namespace roomhost
