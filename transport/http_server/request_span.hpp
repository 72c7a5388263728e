#pragma once

#include <roomhost/transport/http_server/exchange.hpp>

// A request's span, in OpenTelemetry's conventions for HTTP. It has nothing of the target, which
// may hold a secret, until it is given a route.

namespace roomhost::httpd {

/// Under the request's `traceparent`.
OpenSpan begin_request_span(const Tracer& tracer, const Exchange& http, bool secure);

/// `path` is as much of the path as is safe to show. Only the
/// first call counts.
void route_request_span(const Exchange& http, std::string_view route, std::string path);

/// `status` is zero if the client went before the response started.
void end_request_span(OpenSpan& span, unsigned status, bool broken_off = false);

/// Stands for a part of a path that is not shown.
inline constexpr std::string_view redacted = "REDACTED";

} // namespace roomhost::httpd
