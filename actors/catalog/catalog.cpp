#include <roomhost/actors/catalog/catalog.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>

#include <boost/container_hash/hash.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

/// Names are never forgotten, so a server that keeps inventing tools needs a bound.
constexpr std::size_t names_per_allowed_tool = 64;

} // namespace

Catalog::Catalog(std::shared_ptr<const Snapshot> snapshot,
                 std::shared_ptr<const RoomSettings> settings,
                 const std::vector<std::string>& builtin_tools)
    : snapshot_{std::move(snapshot)}, settings_{std::move(settings)},
      agent_names_{settings_->limits.tool_name_bytes}, endpoint_names_{
                                                           settings_->limits.tool_name_bytes} {
  // Only a platform's tools have names without `mcp__`, which could clash with these.
  if (settings_->platform)
    for (const auto name : kind_of(settings_->agent.value_or(AgentSpec{})).own_tool_names)
      agent_names_.reserve(name);
  for (const auto& name : builtin_tools)
    agent_names_.reserve(name);
}

Result<Catalog> Catalog::with(const std::vector<ServerTools>& lists) const {
  Catalog next = *this;
  const auto spaces = agent_namespaces(*snapshot_, *settings_);
  auto tools = std::make_shared<std::vector<Tool>>();
  std::vector<std::size_t> owners;
  for (std::size_t server = 0; server < lists.size(); ++server) {
    if (!lists[server])
      continue;
    for (const auto& listed : *lists[server]) {
      auto tool = next.offer(snapshot_->servers[server], spaces[server], listed);
      if (!tool)
        return tool.error();
      tools->push_back(std::move(*tool));
      owners.push_back(server);
    }
  }
  if (auto fits = next.check_size(*tools); !fits)
    return fits.error();

  next.by_agent_name_.clear();
  next.by_endpoint_name_.clear();
  next.fingerprint_ = 0;
  for (std::size_t i = 0; i < tools->size(); ++i) {
    const Entry entry{&(*tools)[i], owners[i]};
    next.by_agent_name_.emplace(entry.tool->agent_name, entry);
    next.by_endpoint_name_.emplace(entry.tool->name, entry);
    boost::hash_combine(next.fingerprint_, entry.tool->name);
    boost::hash_combine(next.fingerprint_, entry.tool->definition.text());
  }
  next.tools_ = std::move(tools);
  return next;
}

Result<Tool> Catalog::offer(const SnapshotServer& server, const std::string& space,
                            const ServerTool& tool) {
  const auto& owner = server.spec.name;
  auto name = endpoint_names_.assign(owner, tool.name, wanted_endpoint_name(server, tool.name));
  if (!name)
    return name.error();
  auto agent_name =
      agent_names_.assign(owner, tool.name, wanted_agent_name(server, space, tool.name));
  if (!agent_name)
    return agent_name.error();
  return Tool{
      .name = std::move(*name),
      .agent_name = std::move(*agent_name),
      .server = owner,
      .tool = tool.name,
      .label = tool_label(owner, tool.name, tool.title),
      .description = trim(tool.description).empty()
                         ? fmt::format("The {} tool of the MCP server {}.", tool.name, owner)
                         : tool.description,
      .load_mode =
          server.internal || server.spec.always_load ? LoadMode::essential : LoadMode::discoverable,
      .input_schema = tool.input_schema,
      .definition = tool.definition,
  };
}

Result<void> Catalog::check_size(const std::vector<Tool>& tools) const {
  const auto& limits = settings_->limits;
  if (tools.size() > limits.tools)
    return over_limit(Errc::invalid_catalog, fmt::format("{} tools are too many", tools.size()),
                      limits, &Limits::tools);
  if (agent_names_.size() > limits.tools * names_per_allowed_tool)
    return over_limit(Errc::invalid_catalog, "too many different tools have come and gone", limits,
                      &Limits::tools);
  std::size_t bytes = 0;
  for (const auto& tool : tools)
    bytes += tool.agent_name.size() + tool.label.size() + tool.description.size() +
             tool.input_schema.text().size();
  if (bytes > limits.catalog_bytes)
    return over_limit(Errc::invalid_catalog, fmt::format("the tools take {} bytes", bytes), limits,
                      &Limits::catalog_bytes);
  return {};
}

const Catalog::Entry* Catalog::by_endpoint_name(std::string_view name) const {
  const auto found = by_endpoint_name_.find(name);
  return found == by_endpoint_name_.end() ? nullptr : &found->second;
}

const Catalog::Entry* Catalog::by_agent_name(std::string_view name) const {
  const auto found = by_agent_name_.find(name);
  return found == by_agent_name_.end() ? nullptr : &found->second;
}

} // namespace roomhost
