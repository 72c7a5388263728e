#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/protocol/host.hpp>

#include <map>

namespace roomhost {

/// Shares a fixed number of live agents among rooms, the longest waiter first. For each waiter one
/// room gives way: the quietest, or else one that is between two turns, or else one that only
/// serves calls. A turn is never cut short.
class AgentSlots {
public:
  /// A slot can outlast its generation and its room's actor, so it is not kept by the room's id.
  struct Start {
    caf::actor_addr room;
    StartId id;

    bool operator<(const Start& other) const {
      return std::pair{room.id(), id} < std::pair{other.room.id(), other.id};
    }
  };

  struct Decisions {
    /// These get a slot, or keep theirs for another turn.
    std::vector<Start> granted;
    std::vector<Start> kept_waiting;
    std::vector<Start> giving_way;
  };

  explicit AgentSlots(std::size_t capacity) : capacity_{capacity} {}

  void request(const Start& start, Time since, Time now);
  void set_use(const Start& start, AgentUse use);
  /// Gives up the slot, or the request for one.
  void leave(const Start& start, Time now);

  bool undecided() const { return undecided_; }
  /// What follows from the changes since it was last called.
  Decisions decide(Time now);

  LiveAgentsStatus status() const;

private:
  using Change = Serial<struct AgentUseTag>;

  struct Holder {
    AgentUse use = AgentUse::busy;
    Change since;
  };

  struct Waiter {
    Start start;
    Time asked;
    bool told = false;
  };

  std::size_t count(AgentUse use) const;
  /// Asks those that have been in that use longest, until `enough` of all are `then`.
  void ask_to_give_way(AgentUse use, AgentUse then, std::size_t enough, Decisions& decisions);

  std::size_t capacity_;
  std::map<Start, Holder> holders_;
  /// By when the room began to wait.
  std::multimap<Time, Waiter> waiting_;
  Change last_change_;
  bool undecided_ = false;
  caf::timespan waited_{};
};

} // namespace roomhost
