#include <roomhost/transport/http_server/request_span.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/span_attributes.hpp>

#include <array>

namespace roomhost::httpd {
namespace {

constexpr auto known_methods = std::to_array<std::string_view>(
    {"POST", "GET", "PUT", "DELETE", "HEAD", "OPTIONS", "PATCH", "CONNECT", "TRACE"});
constexpr std::string_view path_key = "url.path";

} // namespace

OpenSpan begin_request_span(const Tracer& tracer, const Exchange& http, bool secure) {
  const auto parent = http.header("traceparent");
  OpenSpan open{tracer, SpanKind::server,
                parent.empty() ? TraceContext{}
                               : tracer.extract(parent, http.header("tracestate"))};
  if (auto* span = open.recorded()) {
    const auto method = http.method();
    const bool known = std::ranges::find(known_methods, method) != known_methods.end();
    span->name = known ? method : "HTTP";
    add_text(*span, "http.request.method", known ? method : "_OTHER");
    add_text(*span, "url.scheme", secure ? "https" : "http");
  }
  return open;
}

void route_request_span(const Exchange& http, std::string_view route, std::string path) {
  auto* span = http.span().recorded();
  if (span == nullptr || span->find(path_key) != nullptr)
    return;
  append(span->name, " ", route);
  span->attributes.push_back({path_key, std::move(path)});
  add_text(*span, "http.route", route);
}

void end_request_span(OpenSpan& span, unsigned status, bool broken_off) {
  auto* recorded = span.recorded();
  if (recorded == nullptr)
    return span.end();
  if (recorded->find(path_key) == nullptr)
    add_text(*recorded, path_key, redacted);
  if (status == 0)
    return span.end(name_of(Errc::cancelled));
  add_number(*recorded, "http.response.status_code", status);
  // A 4xx is the client's fault, and so is leaving a stream.
  span.end(status >= 500 ? std::to_string(status) : broken_off ? "broken_off" : "");
}

} // namespace roomhost::httpd
