#pragma once

#include <roomhost/messages/status.hpp>
#include <roomhost/messages/turn.hpp>

#include <chrono>
#include <variant>

namespace roomhost {

enum class CallOutcome { ok, error, failed, timed_out, cancelled, retired };

namespace event {

struct RoomChanged {
  RoomState state;
  std::optional<Error> error;
  /// Set only where a room that is already `starting` begins, or ceases, to wait for an agent.
  std::optional<bool> waiting_for_agent;
};

struct ServerChanged {
  std::string server;
  ServerState state;
  std::optional<Error> error;
};

/// The room's tools differ from those that it last had.
struct ToolsChanged {
  std::size_t count;
};

struct TurnStarted {};

struct TurnText {
  std::string delta;
};

struct TurnEnded {
  TurnOutcome outcome;
};

struct CallStarted {
  CallId call;
  std::string tool;
};

struct CallEnded {
  CallId call;
  std::string tool;
  CallOutcome outcome;
  std::chrono::microseconds duration;
  std::optional<Error> error;
};

/// A server wants a person to sign in, at that URL.
struct SignInNeeded {
  std::string server;
  std::string url;
};

/// Something went wrong that stops nothing, such as a failed save.
struct Warning {
  Error error;
};

/// The observer was too slow for this many events.
struct Missed {
  std::uint64_t count;
};

} // namespace event

using EventBody =
    std::variant<event::RoomChanged, event::ServerChanged, event::ToolsChanged, event::TurnStarted,
                 event::TurnText, event::TurnEnded, Activity, event::CallStarted, event::CallEnded,
                 Question, event::SignInNeeded, event::Warning, event::Missed>;

struct Event {
  /// Its place in the stream that it was read from: the room's, or the host's. Each counts from 1
  /// when the host is made.
  EventId id;
  RoomId room;
  Generation generation;
  /// Zero outside a turn.
  TurnId turn;
  std::chrono::system_clock::time_point time;
  EventBody body;
};

} // namespace roomhost
