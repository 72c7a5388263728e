#pragma once

#include <optional>
#include <string_view>

namespace roomhost {

/// A text file that is built into the program, by its path under `node/`.
std::optional<std::string_view> embedded_file(std::string_view path);

} // namespace roomhost
