// Rooms in the program's own actor system: a typed actor for each asks its room's MCP server for
// the folder that it may use. `mcp-server-filesystem` must be on PATH.
#include <roomhost/actors.hpp>

using namespace roomhost;

msg::Caller::behavior_type visitor(msg::Caller::pointer self, HostHandle host, RoomId room) {
  self->send(host, msg::Call{.room = room,
                             .ticket = {1},
                             .caller = self,
                             .tool = "files__list_allowed_directories"});
  return {
      [](const msg::CallProgressed&) {},
      [](const msg::CallAside&) {},
      [=](const msg::CallAnswered& answered) {
        const auto& answer = answered.result;
        const auto text = answer ? result_text(answer->result) : answer.error().message();
        caf::aout(self) << room.value + ": " + text << std::endl;
        self->quit();
      },
  };
}

int main() {
  caf::actor_system_config config;
  caf::actor_system system{config};
  ActorHost host{system};
  caf::scoped_actor self{system};

  RoomSettings settings{.servers = {{"files", StdioServer{"mcp-server-filesystem", {"."}}}}};
  settings.limits.start_timeout = std::chrono::minutes{2};
  std::vector<msg::Caller> visitors;
  for (const std::string name : {"alpha", "beta"}) {
    if (!host.put({name}, name, settings))
      return 1;
    visitors.push_back(system.spawn(visitor, host.handle(), RoomId{name}));
  }
  self->wait_for(visitors);

  // A message with a `Reply` type is a request. Beta is retired when the host is destroyed.
  bool retired = false;
  self->request(host.handle(), caf::infinite, msg::Retire{.room = {"alpha"}, .ticket = {1}})
      .receive([&](const Result<void>& result) { retired = static_cast<bool>(result); },
               [](const caf::error&) {});
  return retired ? 0 : 1;
}
