#pragma once

#include <roomhost/actors/room/context.hpp>

#include <list>

namespace roomhost {

/// The clients that hear what a room's servers say outside any call, and the resources that each
/// has subscribed to. Both outlive generations, so a server is known here by its name.
class Listeners {
public:
  explicit Listeners(RoomContext& room) : room_{room} {}
  ~Listeners() { end_all(); }

  bool empty() const { return listeners_.empty(); }

  void add(msg::Listen listen);
  /// A client's subscriptions go with its last listener.
  void leave(const Departure& departure);
  void end_all();

  Result<void> subscribe(ClientId client, const std::string& uri, const std::string& server);
  void unsubscribe(ClientId client, const std::string& uri);
  /// All that anyone wants from that server.
  std::set<std::string> followed_at(const std::string& server) const;
  /// The servers for which that may have changed since the last time.
  std::set<std::string> take_changed_servers() { return std::exchange(changed_servers_, {}); }
  bool any_server_changed() const { return !changed_servers_.empty(); }

  void announce(const Notice& notice) const;
  /// To those who subscribed there to the resource, or to a folder that holds it.
  void announce_update(const std::string& server, const Notice& notice) const;

private:
  struct Entry {
    Client client;
    msg::Listener listener;
    ClientId id;
  };

  /// The server of each subscription, by URI and client.
  using Subscriptions = std::map<std::pair<std::string, ClientId>, std::string>;

  bool listens(ClientId client) const;
  Subscriptions::iterator drop(Subscriptions::iterator subscription);

  RoomContext& room_;
  std::list<Entry> listeners_;
  Subscriptions subscriptions_;
  std::set<std::string> changed_servers_;
};

} // namespace roomhost
