#include <roomhost/node/api/gate.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/url/authority_view.hpp>
#include <fmt/core.h>

namespace roomhost::serve {
namespace {

constexpr std::array<std::string_view, 3> loopback_hosts{"localhost", "127.0.0.1", "[::1]"};

void answer_preflight(httpd::Exchange& http) {
  http.add_header("Access-Control-Allow-Methods", "GET, PUT, POST, DELETE");
  http.add_header(
      "Access-Control-Allow-Headers",
      "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, Prefer, "
      "Content-Encoding, If-Match, If-None-Match, If-Range, Range, "
      "Mcp-Protocol-Version, Mcp-Session-Id, Mcp-Method, Mcp-Name, traceparent, tracestate");
  // Tools name their own Mcp-Param-* headers.
  if (const auto asked = http.header("Access-Control-Request-Headers");
      to_lower(asked).find("mcp-param-") != std::string::npos)
    http.add_header("Access-Control-Allow-Headers", asked);
  http.add_header("Access-Control-Max-Age", "600");
  http.respond(204, {}, {});
}

} // namespace

Gate::Gate(const NodeSettings& settings, const std::string& own_host, bool loopback_only)
    : hosts_(loopback_hosts.begin(), loopback_hosts.end()), takes_addresses_{!loopback_only} {
  hosts_.insert(to_lower(own_host));
  for (const auto& host : settings.allowed_hosts)
    hosts_.insert(to_lower(host));
  for (const auto& origin : settings.allowed_origins)
    origins_.insert(to_lower(origin));
}

bool Gate::knows_host(std::string_view authority) const {
  const auto parsed = boost::urls::parse_authority(authority);
  if (!parsed || parsed->has_userinfo())
    return false;
  const std::string_view host = parsed->encoded_host();
  return hosts_.contains(to_lower(host)) || hosts_.contains(to_lower(authority)) ||
         (takes_addresses_ && parsed->host_type() != boost::urls::host_type::name);
}

/// A page of the node itself, under a name that it knows, or one on this machine.
bool Gate::is_own_origin(std::string_view origin, std::string_view authority) const {
  if (!origin.starts_with("http://") && !origin.starts_with("https://"))
    return false;
  const auto theirs = origin.substr(origin.find("//") + 2);
  const auto parsed = boost::urls::parse_authority(theirs);
  return theirs == to_lower(authority) ||
         (parsed && !parsed->has_userinfo() &&
          std::find(loopback_hosts.begin(), loopback_hosts.end(),
                    std::string_view{parsed->encoded_host()}) != loopback_hosts.end());
}

bool Gate::lets_in(httpd::Exchange& http) const {
  const auto refuse = [&](std::string_view header, std::string_view key) {
    http.refuse({Errc::forbidden, fmt::format("the {} {} is not in node.{}", header,
                                              in_quotes(http.header(header)), key)});
    return false;
  };
  const auto authority = http.header("Host");
  // A browser always names a host, so no page is behind a request that may name none.
  if (authority != last_known_host_ && (!authority.empty() || http.needs_host())) {
    if (!knows_host(authority))
      return refuse("Host", "allowedHosts");
    last_known_host_ = authority;
  }
  const auto origin = to_lower(http.header("Origin"));
  if (origin.empty())
    return true;
  if (!origins_.contains(origin))
    return is_own_origin(origin, authority) || refuse("Origin", "allowedOrigins");
  http.add_header("Access-Control-Allow-Origin", origin);
  http.add_header("Access-Control-Expose-Headers",
                  "Location, Mcp-Session-Id, Retry-After, Roomhost-Ignored, ETag, Content-Range, "
                  "Content-Disposition");
  http.add_header("Vary", "Origin");
  if (http.method() != "OPTIONS")
    return true;
  answer_preflight(http);
  return false;
}

} // namespace roomhost::serve
