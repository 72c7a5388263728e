#pragma once

#include <roomhost/messages/agent/conversations.hpp>
#include <roomhost/messages/error.hpp>

#include <filesystem>

// `conversations.json` in a room's folder, which `room` names from the state folder. Both block.

namespace roomhost {

inline constexpr const char* conversations_name = "conversations.json";

/// The agent can write there, so a file that makes no sense counts as none.
Result<Conversations> read_conversations_file(const std::filesystem::path& state_dir,
                                              const std::filesystem::path& room);

/// Replaces it whole or not at all.
Result<void> write_conversations_file(const std::filesystem::path& state_dir,
                                      const std::filesystem::path& room,
                                      const Conversations& conversations);

} // namespace roomhost
