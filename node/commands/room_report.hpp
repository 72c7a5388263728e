#pragma once

#include <roomhost/messages/event.hpp>
#include <roomhost/node/commands/console.hpp>

#include <map>
#include <set>

namespace roomhost {

/// Tells the operator, on stderr, how a room starts and what goes wrong in it.
class RoomReport {
public:
  /// The failures to report. A command leaves out those that it ends with, to say them only once.
  struct Failures {
    bool of_calls = false;
    bool of_starts = false;
  };

  RoomReport(Console& console, Failures failures) : console_{console}, failures_{failures} {}

  void show(const Event& event);

private:
  void room_changed(const event::RoomChanged& room);
  void warn_of_absent_servers();
  void server_changed(const event::ServerChanged& server);
  void call_ended(const event::CallEnded& call);
  void show_start();

  Console& console_;
  Failures failures_;
  RoomState state_ = RoomState::idle;
  std::set<std::string> connecting_;
  /// The servers that are down. Each is reported once, however often it is tried again.
  std::map<std::string, Error> failed_;
};

} // namespace roomhost
