#pragma once

#include <roomhost/messages/config/field.hpp>

namespace roomhost::config {

/// A server's `oauth`, or what another client writes in its place.
OAuthSpec read_oauth(const Section& entry);

} // namespace roomhost::config
