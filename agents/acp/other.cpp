#include <roomhost/agents/acp/other.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::acp {
namespace {

constexpr std::string_view url_placeholder = "{relayUrl}";
constexpr std::string_view key_placeholder = "{relayKey}";
constexpr std::string_view model_placeholder = "{model}";

bool names_relay(std::string_view text) {
  return text.find(url_placeholder) != std::string_view::npos ||
         text.find(key_placeholder) != std::string_view::npos;
}

Result<void> check_placeholders(const AgentSpec& agent) {
  if (std::ranges::any_of(agent.command, names_relay) ||
      std::ranges::any_of(agent.args, names_relay))
    return Error{Errc::invalid_config,
                 "{relayUrl} and {relayKey} go only in agent.env: others can read a command line"};
  for (const auto& [name, value] : agent.env)
    if (!agent.provider && names_relay(value))
      return Error{Errc::invalid_config,
                   fmt::format("agent.env.{} names the relay, and there is none without "
                               "agent.provider",
                               printable(name))};
  return {};
}

void prepare_other(Start& start) {
  const auto& agent = start.context.agent;
  for (auto [name, value] : agent.env) {
    if (agent.provider) {
      replace_all(value, url_placeholder, agent.provider->url);
      replace_all(value, key_placeholder, agent.provider->key);
    }
    replace_all(value, model_placeholder, agent.model);
    if (value != agent.env.at(name))
      start.env[name] = std::move(value);
  }
  // Wherever it keeps its conversation, that is under its home.
  start.env["HOME"] = start.layout.own();
}

} // namespace

const Profile& other_profile() {
  static const Profile other{.name = "acp",
                             .programs = "the agent",
                             .version_command = "agent.command",
                             .apis = every_provider_api,
                             .memory_bytes = 512 * mib,
                             .conversation = {{"acp"}},
                             .needs_pause_after_listing = true,
                             .check = check_placeholders,
                             .prepare = prepare_other};
  return other;
}

} // namespace roomhost::acp
