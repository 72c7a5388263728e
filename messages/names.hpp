#pragma once

#include <string>
#include <string_view>

namespace roomhost {

/// Lower case, with each run of other characters than `a-z0-9` as one `_`, and none at either end.
/// `fallback` if nothing is left.
std::string safe_name(std::string_view text, std::string_view fallback);

/// The first 12 hex digits of SHA-256.
std::string name_digest(std::string_view text);

} // namespace roomhost
