#pragma once

#include <string_view>

namespace roomhost {

/// The release, as MAJOR.MINOR.PATCH.
std::string_view version();

} // namespace roomhost
