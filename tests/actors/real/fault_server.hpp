#pragma once

#include "actors/real/fixture.hpp"

namespace roomhost::test {

/// `tests/peers/fault-server.mjs` as a room's server, with the journal of what it saw.
class FaultServer {
public:
  /// With `--http` among the flags it starts now, and otherwise the room starts it.
  FaultServer(const RealHost& real, std::string name, std::vector<std::string> flags = {});

  /// Puts `sh -c SCRIPT` in front of the server, whose command line is then `"$@"`.
  void launch_through(std::string script);

  StdioServer& stdio() { return std::get<StdioServer>(spec.link); }
  HttpServer& http() { return std::get<HttpServer>(spec.link); }

  /// The details of the journal's lines of that kind: a method, or `start`, `eof` and so on.
  std::vector<std::string> saw(std::string_view kind) const;
  std::size_t count(std::string_view kind) const { return saw(kind).size(); }
  void wait_to_see(RealHost& real, std::string_view kind, std::size_t times = 1) const;

  ServerSpec spec;

private:
  std::filesystem::path journal_;
  std::optional<Peer> peer_;
};

/// Settings with these servers, and a start deadline that even a loaded machine meets.
RoomSettings settings_with(std::vector<ServerSpec> servers);

std::vector<std::string> names_of(const ToolList& tools);

} // namespace roomhost::test
