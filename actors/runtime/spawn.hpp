#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/actors/runtime/dispatch.hpp>

#include <array>

namespace roomhost {

namespace msg {
/// Every actor takes it, so that a script can have any of them throw.
struct Throw {};
} // namespace msg

template <class State, class Handle = typename State::Handle>
class ActorShell;

/// The typed CAF actor around a state. Its reactions are derived from the handle, so a message
/// that the state has no `on` for does not compile.
template <class State, class... Messages, class... Outputs>
class ActorShell<State,
                 caf::typed_actor<caf::typed_mpi<caf::detail::type_list<Messages>, Outputs>...>>
    final : public State::Handle::base {
public:
  ActorShell(caf::actor_config& config, typename State::Setup&& setup)
      : State::Handle::base{config}, setup_{std::move(setup)} {}

  const char* name() const override { return State::name; }

  /// A dead actor's memory lasts as long as any handle to it, but what it held must not.
  void on_exit() override {
    state_.reset();
    setup_.reset();
  }

  caf::resumable::resume_result resume(caf::execution_unit* unit, std::size_t most) override {
    return take_messages(*this, unit, most);
  }

  /// Responses, and CAF's own messages, are left to CAF.
  caf::invoke_message_result consume(caf::mailbox_element& mail) override {
    static constexpr std::array reactions{
        Reaction{&typeid(Messages), &react<Messages>, Request<Messages>}...,
        Reaction{&typeid(msg::Throw), &react<msg::Throw>, false}};
    return react_to(*this, mail, reactions) ? caf::invoke_message_result::consumed
                                            : caf::scheduled_actor::consume(mail);
  }

private:
  using Behavior = typename State::Handle::behavior_type;

  /// The behavior gets no message, but CAF ends an actor that has none.
  Behavior make_behavior() override {
    state_.emplace(*this, std::move(*setup_));
    setup_.reset();
    return Behavior{typename Behavior::unsafe_init{}, caf::behavior{[](msg::Throw&) {}}};
  }

  template <class M>
  static void react(caf::scheduled_actor& actor, void* content) {
    auto& self = static_cast<ActorShell&>(actor);
    auto& message = *static_cast<M*>(content);
    self.state_->take_step([&] { self.deliver(message); }, &typeid(M));
  }

  template <class M>
  void deliver(M& message) {
    if constexpr (Request<M>) {
      const auto sender = this->current_sender();
      const auto promise = this->make_response_promise();
      this->current_sender() = sender; // Making the promise took it out of the message.
      state_->on(message, Promise<typename M::Reply>{promise, state_->sender()});
    } else {
      state_->on(message);
    }
  }

  void deliver(msg::Throw&) { throw std::runtime_error{"as asked"}; }

  std::optional<typename State::Setup> setup_;
  std::optional<State> state_;
};

/// `actor_system::spawn`, except that it does not make the system's logger that of the calling
/// thread. That thread may be the program's, and a system cannot end while one has its logger.
template <class State>
typename State::Handle spawn_actor(caf::actor_system& system, typename State::Setup setup) {
  caf::actor_config config{system.dummy_execution_unit()};
  auto actor = caf::make_actor<ActorShell<State>>(system.next_actor_id(), system.node(), &system,
                                                  config, std::move(setup));
  auto* shell = static_cast<ActorShell<State>*>(caf::actor_cast<caf::abstract_actor*>(actor));
#ifdef CAF_ENABLE_ACTOR_PROFILER
  system.profiler_add_actor(*shell, nullptr);
#endif
  shell->launch(config.host, /*lazy=*/false, /*hide=*/false);
  return actor;
}

} // namespace roomhost
