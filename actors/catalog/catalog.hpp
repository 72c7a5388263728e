#pragma once

#include <roomhost/actors/catalog/naming.hpp>
#include <roomhost/messages/mcp/tool_listing.hpp>
#include <roomhost/messages/tool.hpp>

#include <unordered_map>

namespace roomhost {

/// The tools of one generation at one moment. Immutable: a change makes the next one.
class Catalog {
public:
  struct Entry {
    const Tool* tool;
    /// Its server's place in the snapshot.
    std::size_t server;
  };

  /// With no tools yet. The agent's own names are taken.
  Catalog(std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<const RoomSettings> settings,
          const std::vector<std::string>& builtin_tools);

  /// The catalog of these lists, one or null for each server. Every tool keeps the names it had.
  Result<Catalog> with(const std::vector<ServerTools>& lists) const;

  const ToolList& tools() const { return tools_; }
  const Entry* by_endpoint_name(std::string_view name) const;
  const Entry* by_agent_name(std::string_view name) const;

  /// Equal for equal tools, also across generations.
  std::size_t fingerprint() const { return fingerprint_; }

private:
  using Index = std::unordered_map<std::string_view, Entry>;

  Result<Tool> offer(const SnapshotServer& server, const std::string& space,
                     const ServerTool& tool);
  Result<void> check_size(const std::vector<Tool>& tools) const;

  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<const RoomSettings> settings_;
  NameTable agent_names_;
  NameTable endpoint_names_;
  ToolList tools_ = std::make_shared<const std::vector<Tool>>();
  std::size_t fingerprint_ = 0;
  Index by_agent_name_;
  Index by_endpoint_name_;
};

} // namespace roomhost
