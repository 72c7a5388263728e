// One room with an agent, an MCP server from a resolver, and a tool that is a C++ function.
//
//   host BASE_URL MODEL PROMPT
//
// BASE_URL is an OpenAI-compatible endpoint. `omp` and `mcp-server-filesystem` must be on PATH.
#include <roomhost/host.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>

#include <iostream>

namespace asio = boost::asio;
using namespace roomhost;

// Asked at each start of a room. A real one would fetch that room's credentials.
void resolve(const ResolveRequest& request, std::stop_token, Handler<ResolvedServers> done) {
  done(ResolvedServers{{{"files", StdioServer{"mcp-server-filesystem", {request.workspace}}}}});
}

void whoami(const FunctionCall& call, std::stop_token, Handler<Json> done) {
  done(text_result("You are in room " + call.room.value));
}

asio::awaitable<void> show_calls(EventReader& events) {
  while (const auto event = co_await events.next(asio::use_awaitable))
    if (const auto* call = std::get_if<event::CallStarted>(&event->body))
      std::cerr << "calling " << call->tool << '\n';
}

asio::awaitable<Result<TurnOutcome>> converse(Host& host, RoomId room, TurnRequest request) {
  auto outcome = co_await host.turn(room, request, asio::use_awaitable);
  // This also ends the events.
  const auto closed = co_await host.shutdown(Millis{0}, asio::use_awaitable);
  co_return closed ? outcome : closed.error();
}

int fail(const Error& error) {
  std::cerr << error.message() << '\n';
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 4)
    return fail({Errc::invalid_request, "usage: host BASE_URL MODEL PROMPT"});

  RoomSettings settings;
  settings.agent = AgentSpec{.model = argv[2], .base_url = argv[1]};
  settings.resolver = function_resolver(resolve);
  settings.own_servers = {function_server(
      "desk", {{.name = "whoami", .description = "Names this room.", .run = whoami}})};
  settings.limits.start_timeout = std::chrono::minutes{2};

  Host host{{.state_dir = "state"}};
  const RoomId room{"lobby"};
  if (const auto put = host.put(room, "workspace", settings); !put)
    return fail(put.error());

  // The host has a thread of its own, so this one may wait on a future.
  const auto tools = host.tools(room, asio::use_future).get();
  if (!tools)
    return fail(tools.error());
  std::cerr << "the room has " << (*tools)->size() << " tools\n";

  // Coroutines go on in their own loop.
  EventReader events{host, room};
  asio::io_context loop;
  asio::co_spawn(loop, show_calls(events), asio::detached);
  auto conversation = asio::co_spawn(loop, converse(host, room, {{argv[3]}}), asio::use_future);
  loop.run();

  const auto outcome = conversation.get();
  if (!outcome || outcome->error)
    return fail(outcome ? *outcome->error : outcome.error());
  std::cout << outcome->text << '\n';
}
