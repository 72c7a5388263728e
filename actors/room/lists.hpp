#pragma once

#include <roomhost/actors/catalog/item_index.hpp>
#include <roomhost/actors/room/room_generation.hpp>

namespace roomhost {

/// Orders what happens to lists and to the requests that need them.
using Moment = Serial<struct MomentTag>;

/// Keeps one generation's index filled. A server is asked for a list only when a request needs
/// it, and requests that overlap share the answer.
class Lists {
public:
  Lists(RoomContext& room, RoomGeneration& generation);
  ~Lists();

  ItemIndex& index() { return index_; }
  Moment now() { return ++clock_; }

  /// The servers that have that kind of list, and that the policy leaves open.
  std::vector<std::size_t> servers_with(ListKind kind) const;
  /// Each of those has been asked, and has said of no change since.
  bool current(ListKind kind) const;
  /// Says whether each has answered, or failed, when asked after that moment. Asks those that have
  /// not, and gives the actors that do so.
  bool refresh(ListKind kind, Moment after, std::vector<msg::PendingCall>& spawned);
  void stop_asking(ListKind kind);
  void changed(ListKind kind, std::size_t server) { state(kind, server).changed = now(); }

  /// Why those that failed did so.
  std::vector<Error> failures(ListKind kind) const;

  /// Each says whether it was about a list that is being asked for.
  bool on(msg::CallFinished& finished);
  bool on_down(const caf::actor_addr& actor);

private:
  struct State {
    /// When the answer in the index was asked for.
    Moment asked;
    Moment changed;
    std::optional<Error> failure;
  };

  struct Asking {
    ListKind kind;
    std::size_t server;
    Moment asked;
    msg::PendingCall actor;
  };

  State& state(ListKind kind, std::size_t server);
  const State& state(ListKind kind, std::size_t server) const;
  msg::PendingCall ask(ListKind kind, std::size_t server);

  RoomContext& room_;
  RoomGeneration& generation_;
  ItemIndex index_;
  Moment clock_;
  std::vector<std::array<State, list_kinds.size()>> states_;
  std::map<CallId, Asking> asking_;
};

/// Whether the server has that kind of list, and the policy leaves it open.
bool shows_list(const RoomGeneration& generation, const Roster::Server& server, ListKind kind);

} // namespace roomhost
