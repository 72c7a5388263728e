#pragma once

#include <roomhost/messages/text.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace roomhost::config {

using Keys = std::vector<std::string_view>;

/// The one of `keys` that `key` is, or is most likely a misspelling of.
std::optional<std::string_view> nearest_key(std::string_view key, const Keys& keys);

} // namespace roomhost::config
