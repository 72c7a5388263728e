#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost::config {

/// JSON for people to read and edit: what is short on one line, and all else indented.
std::string laid_out(JsonView value);

} // namespace roomhost::config
