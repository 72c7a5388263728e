#pragma once

#include <roomhost/actors/room/call_table.hpp>
#include <roomhost/actors/room/listeners.hpp>
#include <roomhost/actors/room/lists.hpp>

namespace roomhost {

/// Takes a room's requests about prompts and resources. Each waits here until the servers' lists
/// say where it belongs. Then it is answered from those lists, or goes on as an ordinary call.
class RequestRelay {
public:
  RequestRelay(RoomContext& room, CallTable& calls, Listeners& listeners)
      : room_{room}, calls_{calls}, listeners_{listeners} {}
  ~RequestRelay() { fence(); }

  Load load() const { return load_; }
  /// No actor that asks for a list is left.
  bool gone() const { return actors_.empty(); }

  void start(RoomGeneration& generation, Client client, msg::Call call);
  /// It needs no generation.
  void unsubscribe(const msg::Call& call);
  void leave(const Departure& departure);
  /// Refuses all that waits, and forgets the generation.
  void fence();

  void on_result(RoomGeneration& generation, std::size_t server, JsonView result);
  void on_notice(RoomGeneration& generation, const msg::ServerNoticed& noticed);
  /// The server has come up, for the first time or again.
  void on_ready(RoomGeneration& generation, std::size_t server);
  /// Tells servers and listeners of what has changed for them.
  void settle(RoomGeneration& generation);

  void on(msg::CallFinished& finished);
  /// Says whether it was one of the desk's actors.
  bool on_down(const caf::actor_addr& actor);

private:
  struct Waiting {
    Client client;
    msg::Call call;
    Moment arrived;
    /// The lists that it needs.
    std::vector<ListKind> kinds;
    /// The prompt's name or the URI. Empty when it asks for a list.
    std::string subject;
  };

  Lists& lists_of(RoomGeneration& generation);
  void advance();
  bool attempt(Waiting& request);
  void answer_list(Waiting& request);
  bool route(Waiting& request);
  void send_on(Waiting& request, std::size_t server, std::string_view own_name);
  void subscribe(Waiting& request, const Roster::Server& server);
  void refuse_unknown(const Waiting& request);
  void lists_changed(std::size_t server, Notice::Kind notice);

  RoomContext& room_;
  CallTable& calls_;
  Listeners& listeners_;
  /// Both are null until a generation first needs them.
  RoomGeneration* generation_ = nullptr;
  std::unique_ptr<Lists> lists_;
  std::list<Waiting> waiting_;
  Load load_;
  std::set<caf::actor_id> actors_;
  /// Until a client has been given a list, nobody need hear that one may have changed.
  bool ever_listed_ = false;
  std::set<Notice::Kind> unannounced_;
};

} // namespace roomhost
