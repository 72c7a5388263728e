#include <roomhost/actors/runtime/actor.hpp>

#include <roomhost/actors/runtime/response_handlers.hpp>

#include <boost/core/demangle.hpp>
#include <fmt/core.h>

#include <cxxabi.h>

namespace roomhost {
namespace {

constexpr unsigned most_recoveries = 3;
constexpr auto crash_category = caf::atom("crash");

/// Of the exception being handled. Its text is left out, since that may hold a secret.
Error crash_of(const caf::scheduled_actor& actor, const std::type_info* message = nullptr) {
  const auto* thrown = abi::__cxa_current_exception_type();
  return {Errc::internal,
          fmt::format("the {} actor threw {}{}", actor.name(),
                      thrown ? boost::core::demangle(thrown->name()) : "an exception",
                      message ? " on " + boost::core::demangle(message->name()) : "")};
}

caf::error exit_reason_for(const Error& crash) {
  return {1, crash_category, caf::make_message(crash.detail)};
}

} // namespace

Actor::Actor(caf::scheduled_actor& self) : self_{self} {
  // By default CAF prints stray messages and exceptions to stdout, and dies of a stray error.
  self.set_default_handler([](caf::scheduled_actor*, caf::message_view&) {
    return caf::result<caf::message>{caf::make_error(caf::sec::unexpected_message)};
  });
  self.set_error_handler([](caf::scheduled_actor*, caf::error&) {});
  self.set_exception_handler([](caf::scheduled_actor* actor, std::exception_ptr&) {
    return exit_reason_for(crash_of(*actor));
  });
  self.set_down_handler([this](caf::scheduled_actor*, caf::down_msg& down) {
    auto& actor = *this; // Quitting destroys this handler.
    if (actor.monitored_.erase(down.source.id()) == 0)
      return;
    actor.take_step([&] {
      if (down.reason && down.reason.category() == crash_category)
        actor.on_crash_of(down.source,
                          {Errc::internal, down.reason.context().get_as<std::string>(0)});
      actor.on_down(down.source);
    });
  });
}

/// Acting on the state that a crash has left may throw too. What leaves here ends the actor.
void Actor::recover(const std::type_info* message, unsigned tries) {
  on_crash(crash_of(self_, message));
  try {
    if (!self_.getf(caf::abstract_actor::is_shutting_down_flag))
      settle();
  } catch (...) {
    if (tries == most_recoveries)
      throw;
    recover(nullptr, tries + 1);
  }
}

void Actor::on_crash(const Error& error) {
  self_.quit(exit_reason_for(error));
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
    id_.reset();
    owner_.take_step(fire); // That may destroy this timer.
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
