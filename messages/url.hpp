#pragma once

#include <boost/url/url.hpp>

#include <optional>
#include <string_view>

namespace roomhost {

/// An absolute URL. Use this wherever the host matters: Boost 1.81 ends a host such as
/// `10.0.0.1.nip.io` after the digits, and takes the rest for the path.
std::optional<boost::urls::url> parse_url(std::string_view text);

/// Zero when it has none, or one past 65535, which Boost 1.81's `port_number` may wrap around.
std::uint16_t stated_port(const boost::urls::url& url);

} // namespace roomhost
