#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/protocol/host.hpp>

#include <list>
#include <set>

namespace roomhost {

/// Lets a fixed number of rooms start their agents at once, in the order in which they asked.
/// Agents that all start together share the cores until each has passed its deadline.
class StartQueue {
public:
  explicit StartQueue(std::size_t slots) : slots_{slots} {}

  void request(caf::actor_addr room, msg::NeedStartSlot request, Time now);
  /// Gives up the room's slot, or its request for one.
  void leave(const caf::actor_addr& room, Time now);

  bool can_grant() const { return !waiting_.empty() && starting_.size() < slots_; }
  /// Gives a slot to the room that is next.
  std::pair<caf::actor_addr, StartId> grant(Time now);

  StartQueueStatus status() const;

private:
  struct Waiting {
    caf::actor_addr room;
    msg::NeedStartSlot request;
    Time since;
  };

  std::size_t slots_;
  std::set<caf::actor_addr> starting_;
  std::list<Waiting> waiting_;
  caf::timespan waited_{};
};

} // namespace roomhost
