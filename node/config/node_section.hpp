#pragma once

#include <roomhost/messages/config/field.hpp>
#include <roomhost/node/config/node_settings.hpp>

namespace roomhost::config {

/// The keys under `node`.
Keys node_keys();

NodeSettings read_node_settings(const Section& node);

} // namespace roomhost::config
