#pragma once

#include <roomhost/messages/spec.hpp>

#include <string>

namespace roomhost {

/// The most that a resolver may answer.
inline constexpr std::size_t max_resolver_answer_bytes = 4 * mib;

/// What a resolver reads on stdin, or gets as a POST body.
std::string resolve_request_json(const ResolveRequest& request);

} // namespace roomhost
