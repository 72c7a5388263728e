#include <roomhost/config/file/node_section.hpp>

#include <roomhost/config/file/webhooks.hpp>
#include <roomhost/config/values.hpp>
#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/overloaded.hpp>

#include <fmt/core.h>

#include <array>

namespace roomhost::config {
namespace {

struct NodeNumber {
  std::string_view key;
  std::variant<std::size_t NodeSettings::*, Millis NodeSettings::*> member;
};

constexpr std::uint64_t largest_node_number = 2'147'483'647;

constexpr auto node_numbers = std::to_array<NodeNumber>({
    {"maxRooms", &NodeSettings::max_rooms},
    {"maxLiveGenerations", &NodeSettings::max_live_generations},
    {"maxStartingAgents", &NodeSettings::max_starting_agents},
    {"maxConnections", &NodeSettings::max_connections},
    {"maxHeaderBytes", &NodeSettings::max_header_bytes},
    {"maxBodyBytes", &NodeSettings::max_body_bytes},
    {"requestTimeoutMs", &NodeSettings::request_timeout},
    {"idleConnectionMs", &NodeSettings::idle_connection},
    {"turnsKept", &NodeSettings::turns_kept},
    {"mcpSessionsPerRoom", &NodeSettings::mcp_sessions_per_room},
    {"mcpSessionIdleMs", &NodeSettings::mcp_session_idle},
});

std::vector<std::string> read_allow_list(const Field& list) {
  std::vector<std::string> names;
  for (const auto& element : list.elements())
    if (names.emplace_back(element.text()).empty())
      element.fail("must not be empty");
  return names;
}

void read_public_url(const Field& field, NodeSettings& settings) {
  auto& text = settings.public_url = read_url(field);
  if (text.find_first_of("?#@") != std::string::npos)
    field.fail("must have no user, query or fragment");
  text.erase(text.find_last_not_of('/') + 1);
  if (const auto url = HttpUrl::parse(text))
    settings.allowed_hosts.push_back(url->authority());
}

void read_max_live_agents(const Field& field, NodeSettings& settings) {
  if (field.json().number())
    settings.max_live_agents = field.whole_number(1, largest_node_number);
  else if (field.json().equals("auto"))
    settings.live_agents_by_memory = true;
  else
    field.fail(fmt::format(R"(must be "auto", or a whole number from 1 to {} without quotes)",
                           largest_node_number));
}

} // namespace

Keys node_keys() {
  Keys keys{"allowedHosts", "allowedOrigins", "publicUrl", "maxLiveAgents", "webhooks"};
  for (const auto& number : node_numbers)
    keys.push_back(number.key);
  return keys;
}

NodeSettings read_node_settings(const Section& node) {
  node.allow_only(node_keys());
  NodeSettings settings{read_allow_list(node["allowedHosts"]),
                        read_allow_list(node["allowedOrigins"])};
  if (const auto url = node["publicUrl"])
    read_public_url(url, settings);
  if (const auto agents = node["maxLiveAgents"])
    read_max_live_agents(agents, settings);
  settings.webhooks = read_webhooks(node["webhooks"]);
  for (const auto& number : node_numbers) {
    const auto field = node[number.key];
    if (!field)
      continue;
    const auto value = field.whole_number(1, largest_node_number);
    std::visit(Overloaded{[&](std::size_t NodeSettings::*size) { settings.*size = value; },
                          [&](Millis NodeSettings::*time) { settings.*time = Millis{value}; }},
               number.member);
  }
  return settings;
}

} // namespace roomhost::config
