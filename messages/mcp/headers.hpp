#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>

// From 2026-07-28 on, HTTP headers repeat parts of a request's body, for proxies to route by.

namespace roomhost::mcp {

/// An argument that a tool's schema marks with `x-mcp-header`.
struct HeaderParam {
  /// Such as `Mcp-Param-Region`.
  std::string header;
  /// The keys that lead to it from the arguments.
  std::vector<std::string> path;
};

using HeaderParams = std::vector<HeaderParam>;

/// An error's detail says which rule a mark breaks.
Result<HeaderParams> header_params(JsonView input_schema);

/// Adds a header for each of those arguments that is a string, a whole number or a boolean.
void add_param_headers(Headers& headers, const HeaderParams& params, JsonView arguments);

/// `text` itself if a header can carry it unchanged, and otherwise wrapped in base64.
std::string header_value(std::string_view text);
std::string wrapped_header_value(std::string_view text);

} // namespace roomhost::mcp
