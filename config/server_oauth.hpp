#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// A server's `oauth`, or what another client writes in its place.
OAuthSpec read_oauth(const Section& entry);

} // namespace roomhost::config
