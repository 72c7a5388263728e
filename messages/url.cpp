#include <roomhost/messages/url.hpp>

#include <boost/url/parse.hpp>

#include <charconv>

namespace roomhost {
namespace {

bool authority_ends_early(const boost::urls::url_view& url) {
  return url.has_authority() && !url.encoded_path().empty() && !url.is_path_absolute();
}

} // namespace

std::optional<boost::urls::url> parse_url(std::string_view text) {
  const auto parsed = boost::urls::parse_uri(text);
  if (!parsed)
    return std::nullopt;
  if (!authority_ends_early(*parsed))
    return boost::urls::url{*parsed};

  // With a letter for its first digit, the host is read as a name.
  const std::size_t host_at = parsed->encoded_host().data() - text.data();
  std::string lettered{text};
  lettered[host_at] = 'x';
  const auto named = boost::urls::parse_uri(lettered);
  if (!named || authority_ends_early(*named))
    return std::nullopt;
  boost::urls::url url{*named};
  url.set_encoded_host_name(text.substr(host_at, named->encoded_host().size()));
  return url;
}

std::uint16_t stated_port(const boost::urls::url& url) {
  const std::string_view digits = url.port();
  std::uint16_t port = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), port);
  return port;
}

} // namespace roomhost
