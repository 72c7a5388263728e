#include <roomhost/node/commands/commands.hpp>

#include <roomhost/node/commands/local_room.hpp>
#include <roomhost/node/commands/stdio_mcp_server.hpp>

namespace roomhost {
namespace {

/// A signal and a closed pipe are how clients stop a server, so neither is a failure.
void serve_stdio_client(LocalRoom& room, const Limits& limits) {
  const StdioMcpServer server{room.loop(), room.console(), room.host(), room.id(), limits};
  room.run_until([&] { return server.finished() || room.interrupted(); });
}

} // namespace

ExitStatus stdio_command(const RoomOptions& options) {
  const auto setup = load_tools_room(options);
  const LocalRoom::Reporting reporting{.failures = {.of_calls = true, .of_starts = true}};
  return with_local_room(setup, reporting, [&](LocalRoom& room) {
    serve_stdio_client(room, setup->settings.limits);
    return room.finish({});
  });
}

} // namespace roomhost
