#include <roomhost/messages/http_url.hpp>

#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>

#include <boost/url/parse.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

std::uint16_t default_http_port(bool secure) {
  return secure ? 443 : 80;
}

/// Boost joins only paths and queries here: it misreads some hosts, as `parse_url` explains.
std::string absolute_form(const HttpUrl& base, std::string_view reference) {
  if (reference.starts_with("//"))
    return fmt::format("{}:{}", base.secure ? "https" : "http", reference);
  const auto relative = boost::urls::parse_uri_reference(reference);
  if (!relative || relative->has_scheme())
    return std::string{reference};
  const std::string stand_in = "http://host";
  auto joined = parse_url(stand_in + base.target);
  if (!joined || !joined->resolve(*relative))
    return {};
  return base.origin() + std::string{joined->buffer().substr(stand_in.size())};
}

} // namespace

std::vector<std::string> split_words(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const auto word = text.substr(0, text.find_first_of(separators));
    if (!word.empty())
      words.emplace_back(word);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return words;
}

Result<HttpUrl> HttpUrl::parse(std::string_view text) {
  const Error invalid{Errc::invalid_config, "has a URL that is not a valid http or https URL"};
  const auto parsed = parse_url(text);
  if (!parsed)
    return invalid;
  const auto scheme = to_lower(parsed->scheme());
  HttpUrl url;
  url.secure = scheme == "https";
  url.host = to_lower(parsed->encoded_host_address());
  url.port = parsed->port().empty() ? default_http_port(url.secure) : stated_port(*parsed);
  if ((!url.secure && scheme != "http") || url.host.empty() || url.port == 0)
    return invalid;
  url.target = parsed->encoded_path().empty() ? "/" : std::string{parsed->encoded_path()};
  if (parsed->has_query())
    url.target += "?" + std::string{parsed->encoded_query()};
  if (!parsed->encoded_userinfo().empty())
    url.authorization = "Basic " + to_base64(parsed->user() + ":" + parsed->password());
  return url;
}

Result<HttpUrl> HttpUrl::follow(std::string_view reference) const {
  auto next = parse(absolute_form(*this, reference));
  if (!next)
    return Error{Errc::unavailable, "an invalid URL"};
  if (next->origin() != origin())
    return Error{Errc::unavailable, fmt::format("another origin ({})", in_quotes(next->origin()))};
  next->authorization = authorization;
  return next;
}

std::string HttpUrl::authority() const {
  auto text = host.find(':') == std::string::npos ? host : "[" + host + "]";
  if (port != default_http_port(secure))
    text += fmt::format(":{}", port);
  return text;
}

std::string HttpUrl::origin() const {
  return (secure ? "https://" : "http://") + authority();
}

} // namespace roomhost
