#pragma once

#include <map>
#include <string>

namespace roomhost {

/// One conversation of an agent that names them.
struct AgentSession {
  /// Empty: there is none.
  std::string id;
  /// A digest of the instructions that it was given last.
  std::string instructions;

  bool operator==(const AgentSession&) const = default;
};

/// Which conversations a room's folder holds. Each kind of agent has its own.
struct Conversations {
  /// The kind that was prompted last. Empty if none has been.
  std::string last_kind;
  /// By kind, for those that name their conversations.
  std::map<std::string, AgentSession> sessions;

  bool operator==(const Conversations&) const = default;
};

} // namespace roomhost
