#pragma once

#include <roomhost/messages/snapshot.hpp>

#include <set>

namespace roomhost {

/// The names that one generation has given out, in one of its two spaces. A name stays with its
/// tool, also after the tool has gone.
class NameTable {
public:
  explicit NameTable(std::size_t max_bytes) : max_bytes_{max_bytes} {}

  void reserve(std::string_view name) { taken_.emplace(name); }

  /// The tool's name so far, else `wanted`, else `wanted` cut and made unique with a digest.
  Result<std::string> assign(const std::string& server, const std::string& tool,
                             std::string wanted);

  std::size_t size() const { return given_.size(); }

private:
  std::size_t max_bytes_;
  std::set<std::string> taken_;
  /// By server name, a NUL, and tool name.
  std::map<std::string, std::string> given_;
};

/// What follows `mcp__` in the agent names of each server of the snapshot.
std::vector<std::string> agent_namespaces(const Snapshot& snapshot, const RoomSettings& settings);

std::string wanted_agent_name(const SnapshotServer& server, const std::string& space,
                              std::string_view tool);
std::string wanted_endpoint_name(const SnapshotServer& server, std::string_view tool);

/// For people: the title, or `Server: Tool`.
std::string tool_label(std::string_view server, std::string_view tool, std::string_view title);

} // namespace roomhost
