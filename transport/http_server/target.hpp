#pragma once

#include <string>
#include <string_view>

namespace roomhost::httpd {

/// Takes the scheme and the authority off an absolute target, and returns the authority. Any other
/// target has none.
std::string_view take_authority(std::string_view& target);

/// Appends a target, and percent-encodes what clients send bare though a URL may not hold it.
void append_target(std::string& out, std::string_view target);

} // namespace roomhost::httpd
