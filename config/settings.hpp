#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

inline const Keys room_keys{"workspace", "mcpServers", "resolver", "platform",    "agent",
                            "identity",  "toolPolicy", "activity", "sandbox",     "limits",
                            "budget",    "labels",     "files",    "checkpoints", "repository"};
inline const Keys agent_keys{
    "command",   "args",         "model",        "baseUrl",  "apiKey",      "delivery",
    "approval",  "instructions", "builtinTools", "env",      "providerEnv", "contextWindow",
    "maxTokens", "images",       "toolResults",  "recovery", "provider",    "kind"};

bool is_label_name(std::string_view name);

/// Applies one root key, other than the workspace and the servers, to `settings`. `agent` and
/// `limits` merge with what is there, and the others replace it. Any other key does nothing.
void read_setting(const Field& member, RoomSettings& settings);

} // namespace roomhost::config
