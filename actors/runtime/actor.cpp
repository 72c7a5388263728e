#include <roomhost/actors/runtime/actor.hpp>

#include <roomhost/actors/runtime/response_handlers.hpp>

namespace roomhost {

Actor::Actor(caf::scheduled_actor& self) : self_{self} {
  // By default CAF prints stray messages and exceptions to stdout, and dies of a stray error.
  self.set_default_handler([](caf::scheduled_actor*, caf::message_view&) {
    return caf::result<caf::message>{caf::make_error(caf::sec::unexpected_message)};
  });
  self.set_error_handler([](caf::scheduled_actor*, caf::error&) {});
  self.set_exception_handler([](caf::scheduled_actor*, std::exception_ptr&) {
    return caf::make_error(caf::sec::runtime_error);
  });
  self.set_down_handler([this](caf::scheduled_actor*, caf::down_msg& down) {
    auto& actor = *this; // Quitting destroys this handler.
    if (actor.monitored_.erase(down.source.id()) == 0)
      return;
    actor.on_down(down.source);
    actor.settle();
  });
}

void Actor::monitor(const caf::actor_addr& other) {
  if (!other || monitored_[other.id()]++ > 0)
    return;
  if (const auto alive = caf::actor_cast<caf::actor>(other))
    self_.monitor(alive);
  else
    self_.eq_impl(caf::make_message_id(), nullptr, self_.context(), caf::down_msg{other, {}});
}

void Actor::demonitor(const caf::actor_addr& other) {
  const auto found = other ? monitored_.find(other.id()) : monitored_.end();
  if (found == monitored_.end() || --found->second > 0)
    return;
  monitored_.erase(found);
  self_.demonitor(other);
}

// A timer is a request that nobody answers: of CAF 0.17's timers, only those can be cancelled.
void Timer::start(caf::timespan delay, std::function<void()> fire) {
  stop();
  auto& self = owner_.self();
  id_ = self.new_request_id(caf::message_priority::normal).response_id();
  self.add_multiplexed_response_handler(*id_, {[this, fire = std::move(fire)](caf::error&) {
    auto& owner = owner_; // `fire` may destroy this timer.
    id_.reset();
    fire();
    owner.settle();
  }});
  self.clock().set_request_timeout(owner_.now() + delay, &self, *id_);
}

void Timer::stop() {
  const auto id = std::exchange(id_, std::nullopt);
  if (!id)
    return;
  auto& self = owner_.self();
  ResponseHandlers::of(self).erase(*id);
  self.clock().cancel_request_timeout(&self, *id);
}

} // namespace roomhost
