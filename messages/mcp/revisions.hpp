#pragma once

#include <roomhost/messages/mcp/client_wire.hpp>

#include <algorithm>
#include <array>
#include <string_view>

// The revisions of MCP in which a room is served. They are dates, so they compare as text.

namespace roomhost::served {

/// The one that has no `initialize`.
inline constexpr std::string_view modern_revision = mcp::modern_client_revision;
/// Newest first.
inline constexpr std::array<std::string_view, 4> legacy_revisions{"2025-11-25", "2025-06-18",
                                                                  "2025-03-26", "2024-11-05"};
inline constexpr std::string_view batching_revision = "2025-03-26";

/// Whether it belongs to the era that has no `initialize`, served or not.
constexpr bool is_modern(std::string_view revision) {
  return revision >= modern_revision;
}

/// The legacy revision that a client who asks for this one gets.
inline std::string_view negotiated(std::string_view wanted) {
  const auto* known = std::find(legacy_revisions.begin(), legacy_revisions.end(), wanted);
  return known == legacy_revisions.end() ? legacy_revisions.front() : *known;
}

} // namespace roomhost::served
