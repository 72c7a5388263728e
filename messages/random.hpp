#pragma once

#include <string>

namespace roomhost {

/// 256 random bits in hex, after a prefix that lets a secret scanner know them.
std::string new_token(std::string_view prefix);

} // namespace roomhost
