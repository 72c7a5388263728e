#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost::config {

/// Turns TOML into the JSON that says the same. An error gives the line, and quotes no value.
Result<Json> parse_toml(std::string_view bytes);

} // namespace roomhost::config
