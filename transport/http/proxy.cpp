#include <roomhost/transport/http/proxy.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/http/address_policy.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

std::string proxy_variable(const Environment& environment, const std::string& name) {
  for (const auto& spelling : {name, to_upper(name)})
    if (const auto found = environment.find(spelling);
        found != environment.end() && !trim(found->second).empty())
      return std::string{trim(found->second)};
  return {};
}

/// An entry is `*`, a domain, an address or a block of addresses, and may end in a port.
bool excepts_from_proxy(std::string_view entry, const HttpUrl& url) {
  const auto colon = entry.rfind(':');
  if (colon != std::string_view::npos && colon > 0 &&
      (entry.find(':') == colon || entry[colon - 1] == ']')) {
    if (entry.substr(colon + 1) != std::to_string(url.port))
      return false;
    entry = entry.substr(0, colon);
  }
  if (entry == "*")
    return true;
  if (entry.starts_with('[') && entry.ends_with(']'))
    entry = entry.substr(1, entry.size() - 2);
  if (const auto address = parse_address(url.host))
    return is_in_block(*address, entry);
  entry.remove_prefix(std::min(entry.size(), entry.find_first_not_of("*.")));
  return url.host == entry || url.host.ends_with(fmt::format(".{}", entry));
}

} // namespace

ProxyRules::ProxyRules(const Environment& environment)
    : proxy_{proxy_variable(environment, "https_proxy")},
      exceptions_{split_words(to_lower(proxy_variable(environment, "no_proxy")), ", \t")} {}

Result<std::optional<HttpUrl>> ProxyRules::proxy_for(const HttpUrl& url) const {
  if (!url.secure || proxy_.empty() ||
      std::any_of(exceptions_.begin(), exceptions_.end(),
                  [&](const std::string& entry) { return excepts_from_proxy(entry, url); }))
    return {};
  const bool has_scheme = proxy_.find("://") != std::string::npos;
  auto proxy = HttpUrl::parse(has_scheme ? proxy_ : "http://" + proxy_);
  if (!proxy || proxy->secure)
    return Error{Errc::invalid_config, "HTTPS_PROXY must be http://[USER:PASSWORD@]HOST[:PORT]"};
  return std::optional{std::move(*proxy)};
}

std::string tunnel_request(const HttpUrl& proxy, const HttpUrl& url) {
  const bool is_v6 = url.host.find(':') != std::string::npos;
  auto head = fmt::format("CONNECT {0}:{1} HTTP/1.1\r\nHost: {0}:{1}\r\n",
                          is_v6 ? "[" + url.host + "]" : url.host, url.port);
  if (!proxy.authorization.empty())
    head += fmt::format("Proxy-Authorization: {}\r\n", proxy.authorization);
  return head + "\r\n";
}

} // namespace roomhost
