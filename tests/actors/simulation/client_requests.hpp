#pragma once

#include <roomhost/testkit/rig.hpp>

namespace roomhost::simulation {

using namespace testkit;

/// Every tool's name has this in it, so that a name that leaks is found.
inline constexpr std::string_view tool_word = "zebra";

/// Each test client is also one MCP client.
inline ClientId mcp_id_of(const Client& client) {
  return {client.id()};
}

/// One thing that a client has asked for.
template <class T>
struct ClientRequest {
  Client* client;
  Replies<T>* replies;
  /// A call carries it in its arguments, and a turn as its prompt.
  std::uint64_t nonce = 0;
  /// The client has asked to leave it, and the room has heard.
  bool leaving = false;
  bool left = false;
  /// The room has heard of it. `retiring` is the newest generation that had then begun to retire.
  bool heard = false;
  Generation retiring;
  /// How much of the replies has been checked.
  std::size_t answers_checked = 0;
  std::size_t progress_checked = 0;
  std::size_t events_checked = 0;
  std::size_t asides_checked = 0;
  bool acceptance_checked = false;
  /// What a call asks for.
  Method method = Method::call_tool;
  std::string uri;
  /// A turn's idempotency key.
  std::string key;
};

struct ClientRequests {
  std::deque<ClientRequest<ToolResult>> calls;
  std::deque<ClientRequest<TurnOutcome>> turns;
  std::deque<ClientRequest<void>> retirements;
  /// Starts, removals, cancels, answers and the like.
  std::deque<ClientRequest<void>> requests;
  std::deque<ClientRequest<void>> watches;
  std::deque<ClientRequest<void>> listeners;

  template <class Visit>
  void for_each(Visit visit) {
    for (auto& request : calls)
      visit(request);
    for (auto& request : turns)
      visit(request);
    for (auto* list : {&retirements, &requests, &watches, &listeners})
      for (auto& request : *list)
        visit(request);
  }
};

} // namespace roomhost::simulation
