#include <roomhost/node/cli/room_report.hpp>

#include <roomhost/messages/overloaded.hpp>

#include <fmt/format.h>

namespace roomhost {

void RoomReport::show(const Event& event) {
  std::visit(Overloaded{
                 [&](const event::RoomChanged& room) { room_changed(room); },
                 [&](const event::ServerChanged& server) { server_changed(server); },
                 [&](const event::CallEnded& call) { call_ended(call); },
                 [&](const event::Warning& warning) { console_.warn(warning.error.message()); },
                 [](const auto&) {},
             },
             event.body);
}

void RoomReport::room_changed(const event::RoomChanged& room) {
  const auto before = std::exchange(state_, room.state);
  if (state_ == RoomState::starting)
    return show_start();
  if (before != RoomState::starting)
    return;
  console_.clear_status();
  if (state_ == RoomState::live)
    for (const auto& [server, error] : failed_)
      console_.warn(error.message());
  else if (room.error && failures_.of_starts)
    console_.warn(room.error->message());
  connecting_.clear();
  failed_.clear();
}

void RoomReport::server_changed(const event::ServerChanged& server) {
  if (state_ == RoomState::live && server.error)
    console_.warn(server.error->message());
  if (state_ != RoomState::starting)
    return;
  if (server.error)
    failed_.insert_or_assign(server.server, *server.error);
  if (server.state == ServerState::connecting)
    connecting_.insert(server.server);
  else
    connecting_.erase(server.server);
  if (server.state == ServerState::ready)
    console_.progress(fmt::format("{} is ready", server.server));
  show_start();
}

void RoomReport::call_ended(const event::CallEnded& call) {
  const bool withdrawn =
      call.outcome == CallOutcome::cancelled || call.outcome == CallOutcome::retired;
  if (failures_.of_calls && call.error && !withdrawn)
    console_.warn(fmt::format("{} failed: {}", call.tool.empty() ? "a call" : call.tool,
                              call.error->message()));
}

void RoomReport::show_start() {
  console_.status(connecting_.empty()
                      ? "starting..."
                      : fmt::format("connecting to {}...", fmt::join(connecting_, ", ")));
}

} // namespace roomhost
