#include <roomhost/config/settings.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/provider.hpp>
#include <roomhost/config/repository.hpp>
#include <roomhost/config/sandbox.hpp>
#include <roomhost/config/server_entry.hpp>
#include <roomhost/config/values.hpp>
#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace roomhost::config {
namespace {

constexpr std::uint64_t most_tokens = 1'000'000'000;
constexpr std::size_t most_labels = 32;
constexpr std::size_t longest_label_name = 63;
constexpr std::size_t longest_label_value = 256;

/// A program without a slash is left to be found on `PATH`.
std::vector<std::string> read_program(const Field& field, InRoom in_room) {
  auto argv = read_argv(field, in_room);
  if (argv[0].find('/') != std::string::npos)
    argv[0] = resolve_path(field, argv[0]);
  return argv;
}

ResolverSpec read_resolver(const Section& resolver) {
  resolver.allow_only({"command", "env", "url", "headers", "caFile"});
  const auto kind = resolver.one_of({"command", "url"});
  if (!kind)
    resolver.fail(R"(needs a "command" or a "url")");
  if (kind.key() == "url") {
    resolver.allow_only({"url", "headers", "caFile"});
    return HttpResolver{read_url(kind), read_headers(resolver["headers"], InRoom::no),
                        read_path(resolver["caFile"])};
  }
  resolver.allow_only({"command", "env"});
  return CommandResolver{read_program(kind, InRoom::no),
                         read_environment(resolver["env"], InRoom::no),
                         resolver.reading().folder()};
}

PlatformSpec read_platform(const Section& section) {
  section.allow_only(
      {"name", "server", "endpointPath", "callerParam", "browserTool", "browserArgs"});
  PlatformSpec platform{section["name"].text()};
  if (platform.name.empty())
    section.fail(R"(needs a "name")");
  if (const Section server{section["server"]}; server && !is_switched_off(server))
    platform.server = read_server(platform.name, server);
  platform.endpoint_path = section["endpointPath"].text();
  if (section["endpointPath"] && !platform.endpoint_path.starts_with('/'))
    section["endpointPath"].fail("must start with /");
  platform.caller_param = section["callerParam"].text();
  platform.browser_tool = section["browserTool"].text();
  if (const Section arguments{section["browserArgs"]}; arguments)
    platform.browser_args = arguments.json().text();
  return platform;
}

ApprovalRules read_approval_rules(const Section& section) {
  section.allow_only({"ask", "allow"});
  const auto read_patterns = [](const Field& list) {
    std::vector<std::string> patterns;
    for (const auto& element : list.elements())
      if (const auto& pattern = patterns.emplace_back(element.text());
          pattern.empty() || pattern.starts_with('/') || pattern.ends_with('/'))
        element.fail(R"(must be a built-in tool or server/tool, as in "bash" or "crm/delete_*")");
    return patterns;
  };
  if (!section["ask"])
    section.fail(
        R"(needs "ask": a tool that it does not match runs unasked. To ask about all but those in "allow", write "ask": ["*"])");
  return {read_patterns(section["ask"]), read_patterns(section["allow"])};
}

/// Neither of the two ways to a model inherits anything of the other, so no key goes astray.
void read_model(const Section& section, AgentSpec& agent) {
  const auto provider = section["provider"];
  const Keys direct_keys{"baseUrl", "apiKey", "providerEnv"};
  const auto direct = std::find_if(direct_keys.begin(), direct_keys.end(),
                                   [&](auto key) { return !section[key].blank(); });
  if (provider && direct != direct_keys.end())
    section[*direct].fail(R"(does not go with "provider", which has the key and the URL)");
  if (provider) {
    agent.provider = read_provider(Section{provider});
    agent.base_url = agent.api_key = "";
    agent.provider_env.clear();
  } else if (provider.json().present() || direct != direct_keys.end()) {
    agent.provider.reset();
  }
  if (const auto field = section["model"])
    agent.model = field.text();
  if (const auto field = section["baseUrl"])
    agent.base_url = field.json().equals("") ? "" : read_url(field);
  if (const auto field = section["apiKey"])
    agent.api_key = field.text();
  if (const auto field = section["providerEnv"])
    agent.provider_env = read_environment(field, InRoom::no);
  drop_provider_name(agent);
}

/// One kind's program and flags mean nothing to another, so it does not inherit them.
void read_kind(const Field& field, AgentSpec& agent) {
  const auto kind = read_choice<AgentKindId>(field, agent_kind_names());
  if (std::exchange(agent.kind, kind) == kind)
    return;
  agent.command = AgentSpec{}.command;
  agent.prefers_install = true;
  agent.args.clear();
}

AgentSpec read_agent(const Section& section, AgentSpec agent) {
  section.allow_only(agent_keys);
  if (const auto field = section["kind"])
    read_kind(field, agent);
  if (const auto field = section["command"]) {
    agent.command = read_program(field, InRoom::yes);
    // Spelt out, the default names a program on PATH like any other command.
    if (agent.command == AgentSpec{}.command)
      agent.prefers_install = false;
  }
  if (const auto field = section["args"])
    agent.args = field.words(InRoom::yes);
  read_model(section, agent);
  if (const auto field = section["delivery"])
    agent.delivery = read_choice<Delivery>(field, {"bridge", "native"});
  if (const auto field = section["approval"]; field.json().is_object()) {
    agent.approval_rules = read_approval_rules(Section{field});
  } else if (field) {
    agent.approval = read_choice<Approval>(field, {"never", "writes", "always"});
    agent.approval_rules.reset();
  }
  if (const auto field = section["recovery"])
    agent.recovery = read_choice<Recovery>(field, {"fail", "resume"});
  if (const auto field = section["instructions"])
    agent.instructions = field.text(InRoom::yes);
  if (const auto field = section["builtinTools"])
    agent.builtin_tools = field.literals();
  if (const auto field = section["env"])
    agent.env = read_environment(field, InRoom::yes);
  if (const auto field = section["contextWindow"])
    agent.context_window = field.whole_number(1, most_tokens);
  if (const auto field = section["maxTokens"])
    agent.max_tokens = field.whole_number(1, most_tokens);
  if (const auto field = section["images"])
    agent.images = field.flag(true);
  if (const auto field = section["toolResults"])
    agent.tool_results = read_choice<ToolResults>(field, {"basic", "full"});
  return agent;
}

Identity read_identity(const Section& identity) {
  identity.allow_only({"agentId", "workspaceId"});
  return {identity["agentId"].word(InRoom::no), identity["workspaceId"].word(InRoom::no)};
}

std::vector<std::string> read_policy_patterns(const Field& list) {
  std::vector<std::string> patterns;
  for (const auto& element : list.elements()) {
    const auto& pattern = patterns.emplace_back(element.text());
    if (pattern != "*" && (pattern.find('/') == std::string::npos || pattern.starts_with('/') ||
                           pattern.ends_with('/')))
      element.fail(R"(must be server/tool, as in "files/*" or "*/delete_*")");
  }
  return patterns;
}

ToolFilter read_tool_policy(const Section& policy) {
  policy.allow_only({"allow", "deny"});
  ToolFilter filter{.deny = read_policy_patterns(policy["deny"])};
  if (policy["allow"])
    filter.allow = read_policy_patterns(policy["allow"]);
  return filter;
}

bool read_activity(const Section& activity) {
  activity.allow_only({"toolNames"});
  return activity["toolNames"].flag(true);
}

Labels read_labels(const Section& section) {
  if (section.members().size() > most_labels)
    section.fail(fmt::format("has more than {} labels", most_labels));
  Labels labels;
  for (const auto& label : section.members()) {
    const auto value = label.word(InRoom::no);
    if (!is_label_name(label.key()))
      label.fail("a label's name must match [A-Za-z0-9][A-Za-z0-9_.-]{0,62}");
    else if (is_among(label.key(), {"room", "model", "day"}))
      label.fail("cannot be a label, because usage is already grouped by that name");
    else if (value.size() > longest_label_value || printable(value) != value)
      label.fail(fmt::format("must be one line of at most {} bytes", longest_label_value));
    else if (label)
      labels[label.key()] = value;
  }
  return labels;
}

void read_limits(const Section& section, Limits& limits) {
  Keys names;
  for (const auto& key : limit_keys())
    names.push_back(key.name);
  section.allow_only(names);
  for (const auto& key : limit_keys()) {
    const auto field = section[key.name];
    if (!field)
      continue;
    const auto value = field.whole_number(key.least, key.most);
    std::visit(Overloaded{[&](std::size_t Limits::*size) { limits.*size = value; },
                          [&](Millis Limits::*time) { limits.*time = Millis{value}; }},
               key.member);
  }
}

/// `null` removes what a room can do without, and leaves the rest alone.
void remove_setting(std::string_view key, RoomSettings& settings) {
  if (key == "resolver")
    settings.resolver.reset();
  else if (key == "platform")
    settings.platform.reset();
  else if (key == "agent")
    settings.agent.reset();
  else if (key == "budget")
    settings.budget = {};
  else if (key == "labels")
    settings.labels.clear();
  else if (key == "repository")
    settings.repository.reset();
}

} // namespace

bool is_label_name(std::string_view name) {
  return name.size() <= longest_label_name && RoomId{std::string{name}}.valid();
}

void read_setting(const Field& member, RoomSettings& settings) {
  const auto& key = member.key();
  if (!member)
    remove_setting(key, settings);
  else if (key == "resolver")
    settings.resolver = read_resolver(Section{member});
  else if (key == "platform")
    settings.platform = read_platform(Section{member});
  else if (key == "agent")
    settings.agent = read_agent(Section{member}, settings.agent.value_or(AgentSpec{}));
  else if (key == "identity")
    settings.identity = read_identity(Section{member});
  else if (key == "toolPolicy")
    settings.tool_policy = read_tool_policy(Section{member});
  else if (key == "activity")
    settings.tool_names_in_activity = read_activity(Section{member});
  else if (key == "sandbox")
    settings.sandbox = read_sandbox(member);
  else if (key == "limits")
    read_limits(Section{member}, settings.limits);
  else if (key == "budget")
    settings.budget = read_budget(Section{member});
  else if (key == "labels")
    settings.labels = read_labels(Section{member});
  else if (key == "files")
    settings.files = member.flag(false);
  else if (key == "checkpoints")
    settings.checkpoints = member.flag(false);
  else if (key == "repository")
    settings.repository = read_repository(Section{member});
}

} // namespace roomhost::config
