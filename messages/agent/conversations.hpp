#pragma once

#include <map>
#include <string>

namespace roomhost {

/// Which conversations a room's folder holds. Each kind of agent has its own.
struct Conversations {
  /// The kind that was prompted last. Empty if none has been.
  std::string last_kind;
  /// By kind, for those that name their conversations.
  std::map<std::string, std::string> sessions;

  bool operator==(const Conversations&) const = default;
};

} // namespace roomhost
