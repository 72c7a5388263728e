#pragma once

#include <roomhost/transport/oauth/discovery.hpp>

// Asking for a refresh token, which authorization servers do not agree on.

namespace roomhost::oauth {

/// `scopes`, with `offline_access` where it helps, and without it where it is refused.
Scopes with_offline_access(const Authority& authority, Scopes scopes);

/// What an authorization request for `scopes` needs besides.
Form offline_parameters(const Authority& authority, const Scopes& scopes);

} // namespace roomhost::oauth
