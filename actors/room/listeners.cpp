#include <roomhost/actors/room/listeners.hpp>

#include <roomhost/actors/catalog/item_index.hpp>

#include <algorithm>

namespace roomhost {

void Listeners::end_all() {
  subscriptions_.clear();
  for (const auto& each : std::exchange(listeners_, {}))
    room_.actor.tell(each.listener, msg::WatchEnded{each.client.ticket(), {}});
}

void Listeners::add(msg::Listen listen) {
  listeners_.push_back(
      {{room_.actor, listen.listener.address(), listen.ticket}, listen.listener, listen.client});
}

void Listeners::leave(const Departure& departure) {
  std::set<ClientId> gone;
  listeners_.remove_if([&](const Entry& each) {
    const bool leaves = departure.of(each.client);
    if (leaves)
      gone.insert(each.id);
    return leaves;
  });
  if (gone.empty())
    return;
  for (const auto& each : listeners_)
    gone.erase(each.id);
  for (auto next = subscriptions_.begin(); next != subscriptions_.end();)
    next = gone.contains(next->first.second) ? drop(next) : std::next(next);
}

Result<void> Listeners::subscribe(ClientId client, const std::string& uri,
                                  const std::string& server) {
  if (!client || !listens(client))
    return Error{Errc::invalid_request, "only a client that listens can subscribe"};
  unsubscribe(client, uri);
  const auto& limits = room_.settings().limits;
  if (subscriptions_.size() >= limits.subscriptions)
    return over_limit(Errc::at_capacity, "the room has too many subscriptions", limits,
                      &Limits::subscriptions);
  subscriptions_.emplace(std::pair{uri, client}, server);
  changed_servers_.insert(server);
  return {};
}

void Listeners::unsubscribe(ClientId client, const std::string& uri) {
  if (const auto found = subscriptions_.find({uri, client}); found != subscriptions_.end())
    drop(found);
}

std::set<std::string> Listeners::followed_at(const std::string& server) const {
  std::set<std::string> uris;
  for (const auto& [key, at] : subscriptions_)
    if (at == server)
      uris.insert(uris.end(), key.first);
  return uris;
}

void Listeners::announce(const Notice& notice) const {
  for (const auto& each : listeners_)
    room_.actor.tell(each.listener, msg::Noticed{each.client.ticket(), notice});
}

void Listeners::announce_update(const std::string& server, const Notice& notice) const {
  const auto uri = notice.params["uri"].string();
  std::set<ClientId> subscribers;
  for (std::size_t length = 1; length <= std::min(uri.size(), most_uri_bytes); ++length) {
    if (length < uri.size() && uri[length] != '/' && uri[length - 1] != '/')
      continue;
    const auto holder = uri.substr(0, length);
    for (auto next = subscriptions_.lower_bound({holder, ClientId{}});
         next != subscriptions_.end() && next->first.first == holder; ++next)
      if (next->second == server)
        subscribers.insert(next->first.second);
  }
  for (const auto& each : listeners_)
    if (subscribers.contains(each.id))
      room_.actor.tell(each.listener, msg::Noticed{each.client.ticket(), notice});
}

bool Listeners::listens(ClientId client) const {
  return std::any_of(listeners_.begin(), listeners_.end(),
                     [&](const Entry& each) { return each.id == client; });
}

Listeners::Subscriptions::iterator Listeners::drop(Subscriptions::iterator subscription) {
  changed_servers_.insert(subscription->second);
  return subscriptions_.erase(subscription);
}

} // namespace roomhost
