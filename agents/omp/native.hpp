#pragma once

#include <roomhost/agents/omp/layout.hpp>
#include <roomhost/agents/plan.hpp>

namespace roomhost::omp {

/// The names that a snapshot's servers go by in the overlay. OMP runs a server's name and a tool's
/// together, so these hold only letters and digits, and none is a prefix of another.
class NativeNames {
public:
  NativeNames() = default;
  explicit NativeNames(const std::vector<ServerSpec>& servers);

  const std::string& of(const std::string& server) const { return by_server_.at(server); }

  /// How many of OMP's `tools` each server has.
  std::map<std::string, std::size_t> count(const std::vector<std::string>& tools) const;

  /// `mcp__<server>_<tool>` for a server's tool. Any other name stays as it is.
  std::string familiar(std::string tool) const;

  /// The server of such a tool, and what OMP has made of the tool's own name.
  std::optional<std::pair<std::string, std::string>> split(std::string_view tool) const;

private:
  using Names = std::map<std::string, std::string, std::less<>>;

  Names::const_iterator owner(std::string_view tool) const;

  Names by_server_;
  Names by_overlay_name_;
};

/// Adds the plugin through which OMP connects to the snapshot's servers. Fails with
/// `invalid_config` for a server that OMP would skip, or would not use as it is specified.
Result<void> add_plugin(Overlay& overlay, const AgentContext& context, const NativeNames& names,
                        const Layout& layout);

} // namespace roomhost::omp
