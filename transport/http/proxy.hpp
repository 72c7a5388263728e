#pragma once

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// What `HTTPS_PROXY` and `NO_PROXY` say. Of each, the lower-case name wins, as it does for curl.
class ProxyRules {
public:
  ProxyRules() = default;
  explicit ProxyRules(const Environment& environment);

  /// The proxy to tunnel through, if any. Only https URLs have one. A proxy that cannot be used is
  /// an error, and never a reason to go around it.
  Result<std::optional<HttpUrl>> proxy_for(const HttpUrl& url) const;

private:
  std::string proxy_;
  std::vector<std::string> exceptions_;
};

/// The request that asks `proxy` for a tunnel to `url`.
std::string tunnel_request(const HttpUrl& proxy, const HttpUrl& url);

} // namespace roomhost
