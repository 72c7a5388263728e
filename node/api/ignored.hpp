#pragma once

#include <roomhost/node/api/routes.hpp>

namespace roomhost::serve {

inline constexpr std::string_view ignored_header = "Roomhost-Ignored";

/// What the request has that its route does not take: `query.NAME, body.NAME`, or `body` for a body
/// as a whole. Empty if there is nothing. The list is short, and its names are percent-encoded.
std::string ignored_input(const Route& route, Request& request);

} // namespace roomhost::serve
