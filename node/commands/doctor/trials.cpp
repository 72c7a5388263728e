#include <roomhost/node/commands/doctor/trials.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/doctor/machine_checks.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace roomhost::doctor {
namespace {

struct Remedy {
  /// A glob over `code: detail`. The first that matches counts.
  std::string_view symptom;
  std::string_view advice;
};

constexpr auto remedies = std::to_array<Remedy>({
    {"*sandbox.read adds*", "add the program's folder to sandbox.read, if it is installed"},
    {"*startTimeoutMs*", "see that it starts by hand, and raise startTimeoutMs if it is just slow"},
    {"agent_failed: *install*", ""},
    {"agent_failed: *", "check agent.model, agent.command and agent.args, and that `{command}` "
                        "runs; a sandbox may need the folders of {programs} in sandbox.read"},
    {"resolver_failed: *",
     R"(give it {"room": "r", "workspace": "/tmp", "generation": 1} by hand: it must answer )"
     R"({"mcpServers": {...}})"},
    {"identity_mismatch: *", R"(compare "identity" and "platform" with the server's URL)"},
    {"reserved_name: *", "rename that server"},
    {"*roomhost login*", ""},
    {"*limits.diskBytes*", "delete files from the workspace, or raise that limit"},
    {"limit_exceeded: the room uses *", "raise that limit"},
    {"limit_exceeded: *", R"(raise that limit, or leave tools out with "excludeTools")"},
    {"invalid_catalog: *", R"(leave that tool out with "excludeTools", or mend the server)"},
    {"*working folder*", R"(make that folder, or correct "cwd")"},
    {"*is not executable*", "make it executable with `chmod +x`, or name its interpreter"},
    {"*was not found*", R"(install it, or put its full path in "command")"},
    {"*exited with*", R"(run its command by hand; of your variables it gets only PATH, HOME and )"
                      R"(the like, so pass others in "env")"},
    {"*HTTP 401*", R"(put a valid token in "headers", or run `roomhost login` with its name)"},
    {"*HTTP 403*", R"(put a token with more rights in "headers")"},
    {"*certificate*", R"(correct "url", or name the authority that signed it in "caFile")"},
    {"*", R"(check its "command" or "url", and that the server runs and speaks MCP)"},
});

std::string remedy_for(const Error& error, const RoomSettings& settings = {}) {
  const auto message = error.message();
  const auto matches = [&](const Remedy& remedy) { return glob_matches(remedy.symptom, message); };
  std::string advice{std::find_if(remedies.begin(), remedies.end(), matches)->advice};
  const auto& kind = kind_of(settings.agent.value_or(AgentSpec{}));
  replace_all(advice, "{command}", kind.version_command);
  replace_all(advice, "{programs}", kind.programs);
  return advice;
}

RoomSettings without_parts(RoomSettings settings) {
  settings.agent.reset();
  settings.resolver.reset();
  settings.servers.clear();
  if (settings.platform)
    settings.platform->server.reset();
  return settings;
}

Finding server_finding(const ServerStatus& server) {
  const auto subject = "server " + server.name;
  if (server.error)
    return {Verdict::warning, subject, server.error->detail, remedy_for(*server.error)};
  if (server.state != ServerState::ready)
    return {Verdict::warning, subject, "is optional, and is not ready yet"};
  return {Verdict::ok, subject,
          fmt::format("{} tool{}", server.tools, server.tools == 1 ? "" : "s")};
}

bool is_optional(const Trial& trial, const RoomSettings& whole) {
  const auto is_it = [&](const ServerSpec& server) {
    return !server.required && trial.subject == "server " + server.name;
  };
  return std::any_of(whole.servers.begin(), whole.servers.end(), is_it) ||
         (whole.platform && whole.platform->server && is_it(*whole.platform->server));
}

} // namespace

std::vector<Trial> server_trials(const RoomSettings& settings) {
  const auto bare = without_parts(settings);
  std::vector<Trial> trials;
  if (settings.platform && settings.platform->server) {
    auto& trial = trials.emplace_back(Trial{"server " + settings.platform->name, bare});
    trial.settings.platform = settings.platform;
    trial.settings.platform->server->required = true;
  }
  if (settings.resolver) {
    trials.emplace_back(Trial{"resolver", bare}).settings.resolver = settings.resolver;
    return trials;
  }
  for (auto server : settings.servers) {
    server.required = true;
    trials.emplace_back(Trial{"server " + server.name, bare}).settings.servers = {server};
  }
  return trials;
}

Trial agent_trial(const RoomSettings& settings) {
  Trial trial{"agent", without_parts(settings)};
  trial.settings.agent = settings.agent;
  if (leaves_key_to_resolver(settings) ||
      (settings.budget != Budget{} && !settings.agent->provider))
    trial.settings.resolver = settings.resolver;
  return trial;
}

std::vector<Trial> joint_trials(const RoomSettings& settings) {
  Trial trial{"room", settings};
  if (delivers_natively(settings))
    return {trial};
  trial.settings.agent.reset();
  return server_trials(settings).size() > 1 ? std::vector{trial} : std::vector<Trial>{};
}

bool may_use_sign_ins(const Trial& trial) {
  const auto& settings = trial.settings;
  const auto is_remote = [](const ServerSpec& server) {
    return std::holds_alternative<HttpServer>(server.link);
  };
  return !settings.agent &&
         (settings.resolver || (settings.platform && settings.platform->server) ||
          std::any_of(settings.servers.begin(), settings.servers.end(), is_remote));
}

std::vector<Finding> judge(const Trial& trial, const Result<RoomStatus>& started,
                           const RoomSettings& whole) {
  if (!started)
    return {{is_optional(trial, whole) ? Verdict::warning : Verdict::failed, trial.subject,
             started.error().detail, remedy_for(started.error(), whole)}};
  if (trial.subject == "agent")
    return {{Verdict::ok, trial.subject, "starts with the model " + whole.agent->model}};
  if (trial.subject == "room")
    return {{Verdict::ok, trial.subject, "its servers also start together"}};
  std::vector<Finding> findings;
  if (trial.settings.resolver)
    findings.push_back({Verdict::ok, trial.subject, "answers"});
  for (const auto& server : started->servers)
    findings.push_back(server_finding(server));
  return findings;
}

} // namespace roomhost::doctor
