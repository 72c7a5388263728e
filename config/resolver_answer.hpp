#pragma once

#include <roomhost/messages/spec.hpp>

#include <string_view>

namespace roomhost {

/// Reads `{"mcpServers": {...}, "expiresInMs": ...}`. Every value is literal. Fails with
/// `resolver_failed`, and a detail that never quotes a value.
Result<ResolvedServers> parse_resolver_answer(std::string_view text);

} // namespace roomhost
