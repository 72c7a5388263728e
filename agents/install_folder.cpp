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
  const auto prefix = install_prefix(environment);
  return prefix.empty() || !has_default_command(agent) ? "" : prefix / kind_of(agent).name;
}

} // namespace roomhost
