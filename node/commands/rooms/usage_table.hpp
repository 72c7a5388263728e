#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost {

/// Groups of `{key, usage}` as a table, with `heading` over their keys and `no_key` for null.
std::string usage_table(std::string_view heading, const std::vector<JsonView>& groups,
                        std::string_view no_key);

} // namespace roomhost
