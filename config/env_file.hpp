#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost::config {

/// Reads the `NAME=value` lines of a dotenv file. Nothing is expanded, and a later line wins. An
/// error gives the line, and quotes none of it.
Result<Environment> parse_env_file(std::string_view text);

} // namespace roomhost::config
