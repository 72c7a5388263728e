#include <roomhost/node/commands/room_config.hpp>

#include <roomhost/config/file/config_file.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/transport/system_world.hpp>

#include <fmt/core.h>

#include <cstdio>

namespace roomhost {
namespace {

/// One spelling for each folder, whether or not it exists yet.
Result<std::filesystem::path> resolved_folder(const std::filesystem::path& given) {
  std::error_code failure;
  auto folder = std::filesystem::absolute(given, failure);
  if (!failure)
    folder = std::filesystem::weakly_canonical(folder, failure);
  if (failure)
    return Error{Errc::invalid_request, fmt::format("cannot use the folder {}: {}",
                                                    in_quotes(given.string()), failure.message())};
  return folder.has_filename() ? folder : folder.parent_path();
}

Result<RoomConfig> load_room_config(const RoomOptions& options, AgentSection agent) {
  auto environment = current_environment();
  auto workspace = resolved_folder(options.workspace.empty() ? "." : options.workspace);
  if (!workspace)
    return workspace.error();
  auto config = load_config(options.config, environment, options.workspace, *workspace, agent);
  if (!config)
    return config.error();
  for (const auto& warning : config->warnings)
    std::fputs(fmt::format("roomhost: warning: {}\n", printable(warning)).c_str(), stderr);
  if (options.workspace.empty() && config->workspace)
    workspace = resolved_folder(*config->workspace);
  if (!workspace)
    return workspace.error();
  // Only a node numbers turns for good, and has a way to ask for a diff or a rewind.
  config->settings.checkpoints = false;
  return RoomConfig{std::move(environment), *workspace, {}, std::move(config->settings)};
}

} // namespace

Result<RoomConfig> load_room(const RoomOptions& options) {
  return load_room_config(options, AgentSection::read);
}

Result<RoomConfig> load_tools_room(const RoomOptions& options) {
  auto setup = load_room_config(options, AgentSection::skip);
  if (!setup)
    return setup;
  setup->settings.claims_workspace = false;
  // It is needed only for a sign-in, which says so if there is none.
  if (const auto state = state_folder(options.state, setup->environment, "run"))
    setup->state_dir = *state;
  return setup;
}

RoomId room_of(const std::filesystem::path& workspace) {
  return {"ws-" + sha256_hex(workspace.native()).substr(0, 24)};
}

Result<std::filesystem::path> state_folder(const std::string& flag, const Environment& environment,
                                           std::string_view leaf) {
  if (!flag.empty())
    return resolved_folder(flag);
  for (const auto& [name, below] : {std::pair{"XDG_STATE_HOME", ""}, {"HOME", ".local/state"}})
    if (const auto base = environment.find(name);
        base != environment.end() && base->second.starts_with('/'))
      return std::filesystem::path{base->second} / below / "roomhost" / leaf;
  return Error{Errc::invalid_request,
               "neither XDG_STATE_HOME nor HOME is set: name a state folder with --state"};
}

} // namespace roomhost
