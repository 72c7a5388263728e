#include <roomhost/actors/room/listeners.hpp>

namespace roomhost {

Listeners::~Listeners() {
  for (const auto& each : listeners_)
    room_.actor.tell(each.listener, msg::WatchEnded{each.client.ticket(), {}});
}

void Listeners::add(msg::Listen listen) {
  listeners_.push_back({{room_.actor, listen.listener.address(), listen.ticket}, listen.listener});
}

void Listeners::leave(const Departure& departure) {
  listeners_.remove_if([&](const Entry& each) { return departure.of(each.client); });
}

void Listeners::announce(const Notice& notice) const {
  for (const auto& each : listeners_)
    room_.actor.tell(each.listener, msg::Noticed{each.client.ticket(), notice});
}

} // namespace roomhost
