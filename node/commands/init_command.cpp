#include <roomhost/node/commands/commands.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/file/config_copy.hpp>
#include <roomhost/config/file/config_file.hpp>
#include <roomhost/config/file/json_layout.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/first_agent.hpp>
#include <roomhost/node/embedded_files.hpp>
#include <roomhost/transport/files/folder.hpp>
#include <roomhost/transport/system_world.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace roomhost {
namespace {

constexpr std::string_view schema_file_name = "roomhost.schema.json";

using Paths = std::vector<std::filesystem::path>;

/// The first that lists a server is copied.
Paths project_configs() {
  Paths paths{".mcp.json", "mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"};
  for (const auto& kind : agent_kinds())
    if (!kind.project_config.empty())
      paths.push_back(kind.project_config);
  paths.insert(paths.end(), {".gemini/settings.json", "opencode.json", "opencode.jsonc",
                             ".codex/config.toml", ".zed/settings.json"});
  return paths;
}

/// These often hold secrets, so they are copied into a project only when named.
Paths home_configs() {
  Paths paths{".claude.json", ".config/Claude/claude_desktop_config.json", ".cursor/mcp.json",
              ".config/Code/User/mcp.json"};
  for (const auto& kind : agent_kinds())
    if (!kind.home_config.empty())
      paths.push_back(kind.home_config);
  paths.insert(paths.end(), {".codeium/windsurf/mcp_config.json", ".gemini/settings.json",
                             ".config/opencode/opencode.json", ".codex/config.toml",
                             ".config/zed/settings.json"});
  return paths;
}

/// The file that the servers come from. Its path is empty if there is none.
struct InitSource {
  std::filesystem::path path;
  config::ConfigCopy copy{JsonObject{}.json()};
};

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

std::vector<std::string> server_names(const config::ConfigCopy& copy) {
  std::vector<std::string> names;
  for (const auto& server : copy.members["mcpServers"].members())
    names.push_back(server.key.string() + (server.value["enabled"].is_false() ? " (off)" : ""));
  return names;
}

Result<InitSource> find_init_source(const std::string& named, const std::filesystem::path& folder) {
  using config::IfServerless;
  if (!named.empty()) {
    auto copy = config::copy_config(named, folder, IfServerless::refuse);
    return copy ? Result<InitSource>{{named, std::move(*copy)}} : copy.error();
  }
  for (const auto& name : project_configs()) {
    if (!is_there(folder / name))
      continue;
    auto copy = config::copy_config(folder / name, folder, IfServerless::copy_nothing);
    if (!copy)
      return Error{copy.error().code, copy.error().detail + " (mend it, or use --from)"};
    if (!server_names(*copy).empty())
      return InitSource{folder / name, std::move(*copy)};
  }
  return InitSource{};
}

/// The other files that list servers.
std::vector<std::string> other_sources(const InitSource& used, const std::filesystem::path& folder,
                                       const Environment& environment) {
  std::vector<std::string> found;
  const auto consider = [&](const std::filesystem::path& path) {
    std::error_code absent;
    if (!is_there(path) || std::filesystem::equivalent(path, used.path, absent))
      return;
    const auto copy = config::copy_config(path, folder, config::IfServerless::copy_nothing);
    if (copy && !server_names(*copy).empty())
      found.push_back(path);
  };
  for (const auto& name : project_configs())
    consider(folder / name);
  if (const auto home = environment.find("HOME"); home != environment.end())
    for (const auto& name : home_configs())
      consider(std::filesystem::path{home->second} / name);
  return found;
}

JsonObject node_section(JsonView copied) {
  JsonObject node;
  for (const auto& member : copied.members())
    node.add(member);
  return copied["maxLiveAgents"].present() ? node : node.add("maxLiveAgents", "auto");
}

Result<Json> first_config(JsonView copied, const InitOptions& options,
                          const Environment& environment) {
  JsonObject out;
  out.add("$schema", fmt::format("./{}", schema_file_name));
  if (!copied["mcpServers"].present())
    out.add("mcpServers", JsonObject{});
  // One that is not an object is copied as it is, to be warned of.
  const bool sets_node = copied["node"].missing() || copied["node"].is_object();
  for (const auto& member : copied.members())
    if (!sets_node || !member.key.equals("node"))
      out.add(member);
  if (sets_node)
    out.add("node", node_section(copied["node"]));
  if (!copied["checkpoints"].present())
    out.add("checkpoints", true);
  if (copied["agent"].present())
    return options.model.empty() && options.agent.empty()
               ? Result<Json>{out.json()}
               : Error{Errc::invalid_request,
                       fmt::format("the file to copy sets its own agent, so leave out {}",
                                   options.agent.empty() ? "--model" : "--agent")};
  const auto agent = first_agent(options, environment);
  if (!agent)
    return agent.error();
  return out.add(agent->usable ? "agent" : "//agent", agent->section).json();
}

/// Leaves nothing behind if it fails, and never replaces a file or follows a link.
Result<void> create_file(const std::filesystem::path& path, std::string_view text, mode_t mode) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  auto* file = descriptor < 0 ? nullptr : ::fdopen(descriptor, "w");
  if (file == nullptr)
    return storage_error("create", path, errno);
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && written)
    return {};
  const auto error = storage_error("write", path, errno);
  ::unlink(path.c_str());
  return error;
}

/// A copy may hold secrets, so it is as private as what it was made from.
mode_t mode_for_copy_of(const InitSource& source, const Environment& environment) {
  if (source.path.empty())
    return 0666;
  std::error_code unknown;
  const auto mode =
      static_cast<mode_t>(std::filesystem::status(source.path, unknown).permissions());
  if (const auto home = environment.find("HOME"); home != environment.end())
    for (const auto& name : home_configs())
      if (std::error_code absent;
          std::filesystem::equivalent(source.path, home->second / name, absent))
        return 0600;
  return unknown ? 0600 : (mode & 0066) | 0600;
}

void tell_what_was_written(const InitOptions& options, const InitSource& source, JsonView written,
                           const std::vector<std::string>& others) {
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("  {:10}{}\n", label, printable(text));
  };
  const auto names = server_names(source.copy);
  fmt::print("wrote {}\n", printable(options.config));
  line("servers:", names.empty() ? "none yet; add them under \"mcpServers\""
                                 : join(names, ", ") + ", from " + source.path.string());
  const auto agent = written["agent"];
  const auto kind = agent["kind"].string();
  line("agent:", agent.missing()
                     ? "none, as no provider's key is set; rename \"//agent\" to \"agent\" for one"
                     : (kind.empty() ? "" : kind + ", on ") + agent["model"].string());
  if (options.agent == "acp")
    line("to do:", "put your agent's own command and variables into agent.command and agent.env");
  else if (!options.agent.empty())
    line("install:", "roomhost install " + options.agent);
  if (!others.empty())
    line("not used:", join(others, ", ") + " (name one with --from)");
  const bool usual = options.config == InitOptions{}.config;
  line("next:", usual ? "roomhost doctor" : "roomhost doctor --config " + options.config);
}

Result<void> write_first_config(const InitOptions& options, std::string_view schema) {
  const std::filesystem::path target = options.config;
  const auto folder = target.parent_path();
  if (is_there(target))
    return Error{Errc::invalid_request,
                 options.config + " is already there; remove it, or name another with --config"};
  if (to_lower(target.extension().native()) == ".toml" || target.filename() == schema_file_name)
    return Error{Errc::invalid_request, "init writes JSON; give it a name such as roomhost.json"};
  const auto environment = current_environment();
  const auto source = find_init_source(options.from, folder);
  const auto written =
      source ? first_config(source->copy.members, options, environment) : source.error();
  if (!written)
    return written.error();

  auto warnings = source->copy.warnings;
  const auto schema_file = folder / schema_file_name;
  if (is_there(schema_file))
    warnings.push_back(schema_file.string() + " is already there, and is left as it is; `roomhost "
                                              "init --schema` prints this release's");
  else if (auto created = create_file(schema_file, schema, 0666); !created)
    return created;
  const auto mode = mode_for_copy_of(*source, environment);
  if (auto created = create_file(target, config::laid_out(*written), mode); !created)
    return created;
  if (const auto loaded = load_config(target, environment); !loaded)
    warnings.push_back(loaded.error().detail);
  for (const auto& warning : warnings)
    std::fputs(fmt::format("roomhost: warning: {}\n", printable(warning)).c_str(), stderr);
  tell_what_was_written(options, *source, *written, other_sources(*source, folder, environment));
  return {};
}

} // namespace

ExitStatus init_command(const InitOptions& options) {
  const auto schema = embedded_file("config/schema.json").value();
  if (options.prints_schema)
    fmt::print("{}", schema);
  else if (const auto written = write_first_config(options, schema); !written)
    return fail_with(written.error());
  return std::fflush(stdout) == 0 ? ExitStatus::done
                                  : fail_with(storage_error("write to", "stdout", errno));
}

} // namespace roomhost
