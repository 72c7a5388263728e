#pragma once

#include <roomhost/actors/room/context.hpp>

#include <list>

namespace roomhost {

/// The clients that hear what a room's servers say outside any call.
class Listeners {
public:
  explicit Listeners(RoomContext& room) : room_{room} {}
  ~Listeners();

  bool empty() const { return listeners_.empty(); }

  void add(msg::Listen listen);
  void leave(const Departure& departure);
  void announce(const Notice& notice) const;

private:
  struct Entry {
    Client client;
    msg::Listener listener;
  };

  RoomContext& room_;
  std::list<Entry> listeners_;
};

} // namespace roomhost
