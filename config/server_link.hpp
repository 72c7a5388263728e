#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// How to launch or reach the server of an entry, in any client's spelling.
decltype(ServerSpec::link) read_link(const Section& entry);

} // namespace roomhost::config
