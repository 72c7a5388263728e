#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace roomhost {

enum class RoomState { idle, starting, live, retiring, stuck };
enum class ServerState { connecting, ready, failed, closed };
enum class ActivityKind { idle, thinking, tool, waiting };

struct Activity {
  ActivityKind kind = ActivityKind::idle;
  /// Empty unless a tool is in use and tool names are on.
  std::string tool;

  bool operator==(const Activity&) const = default;
};

struct ServerStatus {
  std::string name;
  ServerState state = ServerState::connecting;
  std::size_t tools = 0;
  std::optional<Error> error;
  /// Set while it waits for a person to sign in.
  std::string sign_in_url;
};

/// As last measured. Only a generation with a limit is measured.
struct ResourceUse {
  std::optional<std::size_t> memory_bytes;
  std::optional<std::size_t> processes;
  std::optional<std::size_t> disk_bytes;

  bool operator==(const ResourceUse&) const = default;
};

/// What differs between agents.
struct AgentCapabilities {
  /// It takes more words during a turn.
  bool steering = false;
  bool images = false;
  /// Its conversation outlives a generation.
  bool resume = false;
  /// It can be made to ask before its own tools. MCP tools can be approved with any agent.
  bool approval = false;
  /// Its own tools can be chosen.
  bool builtin_tools = false;
  bool native_delivery = false;
  /// It learns of tools that come and go while it runs.
  bool tool_changes = false;

  bool operator==(const AgentCapabilities&) const = default;
};

struct AgentStatus {
  std::string kind;
  /// As the agent says while it is up, and otherwise as its kind is known to have.
  AgentCapabilities capabilities;
};

struct RoomStatus {
  RoomId id;
  std::string workspace;
  RoomState state = RoomState::idle;
  /// The current generation, or the last one.
  Generation generation;
  std::vector<ServerStatus> servers;
  std::size_t pending_calls = 0;
  Activity activity;
  std::optional<Error> last_error;
  /// It is `starting`, and waits until fewer agents are.
  bool waiting_to_start = false;
  /// The turns that have no outcome yet.
  TurnId active_turn;
  std::vector<TurnId> queued_turns;
  /// The newest that this host has accepted.
  TurnId last_turn;
  /// It is `starting`, and waits until fewer agents are live.
  bool waiting_for_agent = false;
  std::map<std::string, std::string> labels;
  ResourceUse resources;
  std::optional<AgentStatus> agent;
};

/// The rooms that count against `max_live_agents`, and those that wait. All zero with no limit.
struct LiveAgentsStatus {
  std::size_t limit = 0;
  /// With those that are starting, closing or stuck.
  std::size_t live = 0;
  std::size_t waiting = 0;
  /// By all the starts whose wait is over.
  Millis waited{0};
};

/// The rooms whose agents are starting, and those that wait to.
struct StartQueueStatus {
  std::size_t starting = 0;
  std::size_t waiting = 0;
  /// By all the starts whose wait is over.
  Millis waited{0};
  LiveAgentsStatus live_agents;
};

} // namespace roomhost
