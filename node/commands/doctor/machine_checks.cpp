#include <roomhost/node/commands/doctor/machine_checks.hpp>

#include <roomhost/agents/install_folder.hpp>
#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>
#include <roomhost/node/commands/install/recipe.hpp>
#include <roomhost/transport/process/installed_program.hpp>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>

namespace roomhost::doctor {
namespace {

constexpr Millis connect_timeout{5000};
constexpr int shell_found_nothing = 127;

/// The namespaces and mounts that a room's sandbox needs.
constexpr const char* sandbox_trial =
    "bwrap --unshare-user --unshare-pid --unshare-ipc --unshare-uts --cap-drop ALL --ro-bind / / "
    "--proc /proc --dev /dev -- /bin/true 2>&1 </dev/null";

/// An agent may retry an endpoint that is not there for minutes, so it is worth knowing first.
Finding check_model_endpoint(const boost::urls::url& url) {
  using boost::asio::ip::tcp;
  const auto host = url.host_address();
  const auto port = stated_port(url) != 0                           ? stated_port(url)
                    : url.scheme_id() == boost::urls::scheme::https ? 443
                                                                    : 80;
  boost::asio::io_context loop;
  tcp::socket socket{loop};
  boost::system::error_code failure;
  const auto addresses = tcp::resolver{loop}.resolve(host, std::to_string(port), failure);
  if (!failure) {
    failure = boost::asio::error::timed_out;
    boost::asio::async_connect(
        socket, addresses, [&](boost::system::error_code code, const auto&) { failure = code; });
    loop.run_for(connect_timeout);
  }
  if (!failure)
    return {Verdict::ok, "model", fmt::format("{} listens on port {}", host, port)};
  return {Verdict::warning, "model",
          fmt::format("cannot reach {} on port {}: {}", host, port, to_lower(failure.message())),
          "start the model's server, or correct agent.baseUrl; a proxy was not tried"};
}

/// What keeps a sandbox from being made, if anything.
std::optional<Finding> sandbox_obstacle() {
  std::array<char, 512> said{};
  auto* trial = ::popen(sandbox_trial, "re");
  const auto size = trial != nullptr ? std::fread(said.data(), 1, said.size(), trial) : 0;
  const int status = trial != nullptr ? ::pclose(trial) : -1;
  if (status == 0)
    return std::nullopt;
  if (WIFEXITED(status) && WEXITSTATUS(status) == shell_found_nothing)
    return Finding{Verdict::failed, "sandbox", "bwrap is not on PATH",
                   "install it, as with `apt install bubblewrap`"};
  return Finding{
      Verdict::failed, "sandbox", fmt::format("none can be made: {}", trim({said.data(), size})),
      "allow unprivileged user namespaces: see the sysctls user.max_user_namespaces and "
      "kernel.apparmor_restrict_unprivileged_userns, or the container's seccomp profile"};
}

} // namespace

Finding check_agent_program(const AgentSpec& agent, const Environment& environment) {
  const auto& kind = kind_of(agent);
  const std::string name{kind.name};
  const auto folder = install_folder(agent, environment);
  const auto installer = fmt::format("`roomhost install {}`", name);
  if (!has_default_command(agent))
    return {Verdict::ok, "program", "agent.command is set, to " + in_quotes(agent.command.front())};
  if (!installed_program(folder, name))
    return {
        Verdict::ok, "program",
        fmt::format("rooms look for {} on PATH; {} makes one that starts faster", name, installer)};
  const auto which =
      fmt::format("{}, the fast form that {} made", (folder / name).native(), installer);
  if (install::Recipe{kind}.made(folder))
    return {Verdict::ok, "program", which};
  return {Verdict::warning, "program", which + " for another release of roomhost",
          fmt::format("run {} again", installer)};
}

Finding check_model_access(const AgentSpec& agent) {
  if (const auto url = parse_url(agent.base_url))
    return check_model_endpoint(*url);
  if (const auto key = kind_of(agent).check_key(agent); !key)
    return {Verdict::failed, "key", key.error().detail};
  for (const auto& name : kind_of(agent).key_names(agent.model))
    if (agent.provider_env.contains(name) || agent.env.contains(name))
      return {Verdict::ok, "key", name + " is set (the provider was not asked if it is good)"};
  return {Verdict::ok, "key", agent.model + " is not known to need one"};
}

Finding check_sandbox(const RoomSettings& settings) {
  const auto obstacle = sandbox_obstacle();
  if (settings.sandbox)
    return obstacle.value_or(Finding{Verdict::ok, "sandbox", "on, and this machine can make one"});
  const auto detail = obstacle ? "off, and " + obstacle->detail : "off, though one could be made";
  const auto& agent = settings.agent;
  if (!agent || (agent->builtin_tools && agent->builtin_tools->empty()))
    return {Verdict::ok, "sandbox", detail};
  const std::string advice = R"(set "sandbox": true, or "builtinTools": [] under "agent")";
  return {Verdict::warning, "sandbox", detail + ": the agent can do all that you can",
          obstacle ? obstacle->remedy + "; then " + advice : advice};
}

} // namespace roomhost::doctor
