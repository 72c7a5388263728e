#pragma once

#include <roomhost/messages/journal.hpp>
#include <roomhost/messages/limits.hpp>

#include <set>
#include <string>
#include <vector>

namespace roomhost {

struct WebhookSettings {
  std::string url;
  /// The secret's bytes, which sign.
  std::string key;
  std::set<EntryType> types;

  bool operator==(const WebhookSettings&) const = default;
};

/// What `serve` itself may use, and who may reach it. Each member is a key under `node`.
struct NodeSettings {
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  std::size_t max_rooms = 100'000;
  std::size_t max_live_generations = 1024;
  std::size_t max_connections = 4096;
  std::size_t max_header_bytes = 16 * kib;
  std::size_t max_body_bytes = 16 * mib;
  Millis request_timeout = std::chrono::seconds{30};
  Millis idle_connection = std::chrono::minutes{2};
  std::size_t turns_kept = 200;
  std::size_t mcp_sessions_per_room = 64;
  Millis mcp_session_idle = std::chrono::minutes{30};
  /// Where browsers reach the node, with no slash at its end. Empty: where it listens.
  std::string public_url;
  /// Zero: as many as there are cores.
  std::size_t max_starting_agents = 0;
  /// Zero: no limit, unless it is `live_agents_by_memory`.
  std::size_t max_live_agents = 0;
  /// `maxLiveAgents` is "auto".
  bool live_agents_by_memory = false;
  std::vector<WebhookSettings> webhooks;

  bool operator==(const NodeSettings&) const = default;
};

} // namespace roomhost
