#pragma once

#include <roomhost/actors/runtime/actor.hpp>

namespace roomhost {

template <class State, class Handle = typename State::Handle>
class ActorShell;

/// The typed CAF actor around a state. Its behavior is derived from the handle, so a message that
/// the state has no `on` for does not compile.
template <class State, class... Messages, class... Outputs>
class ActorShell<State,
                 caf::typed_actor<caf::typed_mpi<caf::detail::type_list<Messages>, Outputs>...>>
    final : public State::Handle::base {
public:
  ActorShell(caf::actor_config& config, typename State::Setup setup)
      : State::Handle::base{config}, setup_{std::move(setup)} {}

  const char* name() const override { return State::name; }

  /// A dead actor's memory lasts as long as any handle to it, but what it held must not.
  void on_exit() override {
    state_.reset();
    setup_.reset();
  }

private:
  typename State::Handle::behavior_type make_behavior() override {
    state_.emplace(*this, std::move(*setup_));
    setup_.reset();
    return {handler<Messages>()...};
  }

  template <class M>
  auto handler() {
    return [this](M& message) {
      if constexpr (Request<M>) {
        using Reply = typename M::Reply;
        const auto sender = this->current_sender();
        const auto promise = this->make_response_promise();
        this->current_sender() = sender; // Making the promise took it out of the message.
        state_->on(message, Promise<Reply>{promise, state_->sender()});
        state_->settle();
        return caf::delegated<Result<Reply>>{};
      } else {
        state_->on(message);
        state_->settle();
      }
    };
  }

  std::optional<typename State::Setup> setup_;
  std::optional<State> state_;
};

template <class State>
typename State::Handle spawn_actor(caf::actor_system& system, typename State::Setup setup) {
  return system.spawn<ActorShell<State>>(std::move(setup));
}

} // namespace roomhost
