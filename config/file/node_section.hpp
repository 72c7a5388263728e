#pragma once

#include <roomhost/config/field.hpp>
#include <roomhost/config/file/node_settings.hpp>

namespace roomhost::config {

/// The keys under `node`.
Keys node_keys();

NodeSettings read_node_settings(const Section& node);

} // namespace roomhost::config
