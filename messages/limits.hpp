#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>

#include <cstddef>
#include <span>
#include <variant>

namespace roomhost {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

/// What one room may use. Each member is a key under `limits`.
struct Limits {
  std::size_t servers = 32;
  std::size_t tool_pages = 32;
  std::size_t tools_per_server = 256;
  std::size_t tools = 256;
  std::size_t tool_name_bytes = 64;
  std::size_t description_bytes = 64 * kib;
  std::size_t schema_bytes = 256 * kib;
  std::size_t catalog_bytes = 768 * kib;
  /// Zero: what the agent announces.
  std::size_t agent_frame_bytes = 0;
  std::size_t json_depth = 256;
  std::size_t result_bytes = 12 * mib;
  std::size_t structured_text_bytes = 1 * mib;
  std::size_t pending_calls = 64;
  std::size_t pending_bytes = 8 * mib;
  std::size_t buffered_result_bytes = 32 * mib;
  std::size_t browser_calls = 4;
  std::size_t queued_turns = 32;
  std::size_t listed_items = 10'000;
  std::size_t subscriptions = 1024;
  std::size_t input_requests = 32;
  Millis start_timeout = std::chrono::seconds{20};
  Millis call_timeout = std::chrono::minutes{5};
  Millis browser_timeout = std::chrono::seconds{20};
  Millis close_timeout = std::chrono::seconds{5};
  /// Zero: never.
  Millis idle_timeout = std::chrono::minutes{30};
  Millis turn_timeout = std::chrono::hours{2};
  Millis question_timeout = std::chrono::minutes{10};
  std::size_t journal_value_bytes = 256 * kib;
  Millis agent_wait_timeout = std::chrono::minutes{10};
  /// Of a generation's process trees together. Zero: no limit.
  std::size_t memory_bytes = 0;
  std::size_t processes = 0;
  /// Of the workspace and the room's own folder. Zero: no limit.
  std::size_t disk_bytes = 0;
  /// Of one file or archive that is put, packed and unpacked, and of the `.git` that a fork copies.
  std::size_t upload_bytes = 4096 * mib;
  std::size_t archive_entries = 200'000;
  /// A larger file is left out of checkpoints.
  std::size_t checkpoint_file_bytes = 32 * mib;
  std::size_t checkpoint_files = 1'000'000;
  std::size_t diff_bytes = 64 * mib;
  Millis checkpoint_timeout = std::chrono::minutes{5};
  Millis clone_timeout = std::chrono::minutes{10};

  bool operator==(const Limits&) const = default;
};

using LimitMember = std::variant<std::size_t Limits::*, Millis Limits::*>;

/// A limit's key in a config, and the values that it may take.
struct LimitKey {
  std::string_view name;
  LimitMember member;
  std::uint64_t least;
  std::uint64_t most;
};

std::span<const LimitKey> limit_keys();

/// "`what` (limits.KEY is VALUE)": every refusal names its limit in this way.
Error over_limit(Errc code, std::string_view what, const Limits& limits, LimitMember member);

} // namespace roomhost
