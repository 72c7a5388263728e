#include <roomhost/transport/http_server/target.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <cctype>

namespace roomhost::httpd {
namespace {

bool starts_with_escape(std::string_view text) {
  const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
  return text.size() >= 3 && is_hex(text[1]) && is_hex(text[2]);
}

} // namespace

std::string_view take_authority(std::string_view& target) {
  if (target.starts_with('/'))
    return {};
  const auto slashes = target.find("://");
  const auto scheme = to_lower(target.substr(0, slashes));
  if (slashes == std::string_view::npos || (scheme != "http" && scheme != "https"))
    return {};
  const auto rest = target.substr(slashes + 3);
  const auto authority = rest.substr(0, rest.find_first_of("/?"));
  if (!authority.empty())
    target = rest.substr(authority.size());
  return authority;
}

void append_target(std::string& out, std::string_view target) {
  constexpr std::string_view never_bare = R"("<>[\]^`{|})";
  const auto query = target.find('?');
  std::size_t copied = 0;
  for (std::size_t at = 0; at < target.size(); ++at) {
    const char c = target[at];
    const auto byte = static_cast<unsigned char>(c);
    if (is_alphanumeric(c) || c == '/')
      continue;
    if (byte >= 0x80 || never_bare.find(c) != std::string_view::npos ||
        (c == '%' && at > query && !starts_with_escape(target.substr(at)))) {
      out.append(target.substr(copied, at - copied)).append(fmt::format("%{:02X}", byte));
      copied = at + 1;
    }
  }
  out += target.substr(copied);
}

} // namespace roomhost::httpd
