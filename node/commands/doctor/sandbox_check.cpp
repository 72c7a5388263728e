#include <roomhost/node/commands/doctor/sandbox_check.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/doctor/sandbox_cure.hpp>
#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/process/process_channel.hpp>
#include <roomhost/transport/process/process_tree.hpp>
#include <roomhost/transport/system_world.hpp>

#include <fmt/core.h>

namespace roomhost::doctor {
namespace {

constexpr Millis sandbox_timeout{30'000};

/// Runs a script in a sandbox as a room would, and yields what went wrong, if anything.
std::optional<std::string> try_sandbox(const Environment& environment, bool restricted) {
  LaunchContext context{.sandbox = SandboxSpec{.network = !restricted}};
  ProcessSpec script{{"/bin/sh", "-c", "true"}, {}, "/"};
  if (restricted) {
    context.forwards = {{sandbox_proxy_port, [](int socket) { ::close(socket); }}};
    script.argv.back() = fmt::format(
        "test ! -x /bin/bash || /bin/bash -c 'cat </dev/tcp/127.0.0.1/{}'", sandbox_proxy_port);
  }
  boost::asio::io_context loop;
  std::optional<std::string> ending;
  auto channel = launch_process(
      std::make_shared<Launcher>(loop, HostContext{environment, {}, default_guard()}),
      std::move(script), std::move(context), {.max_message_bytes = kib},
      [&](const std::vector<Incoming>& batch) {
        if (const auto* ended = std::get_if<ChannelEnded>(&batch.back()))
          ending = ended->detail;
      });
  while (!ending && loop.run_one_for(sandbox_timeout) > 0) {
  }
  channel.reset();
  loop.restart();
  loop.run_for(sandbox_timeout);
  if (ending && ending->starts_with("exited with status 0"))
    return std::nullopt;
  return ending.value_or("it did not start in time");
}

Finding obstacle_in(std::string complaint) {
  const auto cure = sandbox_cure(complaint);
  if (glob_matches("*not on PATH*", complaint))
    return {Verdict::failed, "sandbox", "bwrap is not on PATH", cure};
  replace_all(complaint, "could not be started: ", "");
  replace_all(complaint, pointer_to_doctor, "");
  return {Verdict::failed, "sandbox", "none can be made: " + complaint, cure};
}

Finding judge_absence(const std::optional<AgentSpec>& agent,
                      const std::optional<Finding>& obstacle) {
  const auto detail = obstacle ? "off, and " + obstacle->detail : "off, though one could be made";
  if (!agent || (agent->builtin_tools && agent->builtin_tools->empty()))
    return {Verdict::ok, "sandbox", detail, obstacle ? "to have one, " + obstacle->remedy : ""};
  const std::string advice = R"(set "sandbox": true, or "builtinTools": [] under "agent")";
  return {Verdict::warning, "sandbox",
          detail + ": the agent can do all that you can" +
              (agent->provider ? ", and so read the provider's key" : ""),
          obstacle ? obstacle->remedy + "; then " + advice : advice};
}

} // namespace

Finding check_sandbox(const RoomSettings& settings, const Environment& environment) {
  const auto complaint = try_sandbox(environment, true);
  const auto obstacle = complaint ? std::optional{obstacle_in(*complaint)} : std::nullopt;
  if (!settings.sandbox)
    return judge_absence(settings.agent, obstacle);
  const bool restricted = settings.sandbox->restricts_network();
  if (!obstacle)
    return {Verdict::ok, "sandbox",
            fmt::format("on, with {} network, and this machine can make one",
                        restricted ? "a restricted" : "an open")};
  if (restricted || try_sandbox(environment, false))
    return *obstacle;
  return {Verdict::warning, "sandbox", "on, but with a restricted network " + obstacle->detail,
          obstacle->remedy};
}

} // namespace roomhost::doctor
