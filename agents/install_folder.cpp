#include <roomhost/agents/install_folder.hpp>

#include <roomhost/agents/kinds.hpp>

namespace roomhost {

std::filesystem::path install_prefix(const Environment& environment) {
  for (const auto& [name, below] : {std::pair{"ROOMHOST_PREFIX", ""},
                                    {"XDG_DATA_HOME", "roomhost"},
                                    {"HOME", ".local/share/roomhost"}})
    if (const auto base = environment.find(name);
        base != environment.end() && base->second.starts_with('/'))
      return std::filesystem::path{base->second} / below;
  return {};
}

std::filesystem::path install_folder(const AgentSpec& agent, const Environment& environment) {
  const auto name = kind_of(agent).name;
  const auto prefix = install_prefix(environment);
  if (prefix.empty() || !agent.prefers_install || agent.command.size() != 1 ||
      agent.command.front() != name)
    return {};
  return prefix / name;
}

} // namespace roomhost
