#include <roomhost/node/commands/room_report.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/text.hpp>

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
    warn_of_absent_servers();
  else if (room.error && failures_.of_starts)
    console_.warn(room.error->message());
}

/// The start has succeeded without them, so they are optional.
void RoomReport::warn_of_absent_servers() {
  for (const auto& [server, error] : failed_)
    console_.warn(error.message());
  for (const auto& server : connecting_)
    console_.warn(fmt::format("server {} is not ready yet, so its tools are left out until it is",
                              in_quotes(server)));
}

void RoomReport::server_changed(const event::ServerChanged& server) {
  const auto& name = server.server;
  const bool retrying = failed_.contains(name);
  if (server.state == ServerState::connecting && retrying)
    return;
  if (server.state == ServerState::connecting)
    connecting_.insert(name);
  else
    connecting_.erase(name);
  if (server.error)
    failed_.insert_or_assign(name, *server.error);
  else
    failed_.erase(name);

  if (state_ == RoomState::live && server.error && !retrying)
    console_.warn(server.error->message());
  if (state_ != RoomState::starting)
    return;
  if (server.state == ServerState::connecting && !console_.redraws())
    console_.progress(fmt::format("connecting to {}...", name));
  if (server.state == ServerState::ready)
    console_.progress(fmt::format("{} is ready", name));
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
