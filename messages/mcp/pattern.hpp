#pragma once

#include <string_view>

namespace roomhost::mcp {

/// Whether JavaScript takes this as a regular expression with the `u` flag, which is how clients
/// read a schema's `pattern`. It refuses much that Python and Go take, such as `\_` and `(?i)`.
/// Rare forms, such as most Unicode properties, get a no too.
bool is_javascript_pattern(std::string_view pattern);

} // namespace roomhost::mcp
