#include <roomhost/actors/mcp_server/mirrored_headers.hpp>

#include <roomhost/messages/mcp/headers.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace roomhost {
namespace {

bool header_repeats(std::string_view header, JsonView value) {
  if (value.is_string()) {
    const auto text = value.string();
    return header == mcp::header_value(text) || header == mcp::wrapped_header_value(text);
  }
  if (value.is_true() || value.is_false() || header == value.text())
    return header == value.text();
  const auto number = value.number();
  // A header can carry none of the other values.
  if (!number || std::trunc(*number) != *number)
    return header.empty();
  if (const auto whole = JsonView{header}.integer(); whole && value.integer())
    return whole == value.integer();
  return JsonView{header}.number() == number;
}

Result<void> check_header(const ClientChannel& channel, std::string_view name, JsonView value) {
  const auto header = channel.header(name);
  if (header_repeats(header, value))
    return {};
  return Error{Errc::invalid_request,
               fmt::format("the header {} {}", name,
                           header.empty() ? "is missing" : "differs from the request's body")};
}

} // namespace

Result<void> check_mirrored_headers(const ClientMessage& message, const ClientChannel& channel) {
  if (auto same = check_header(channel, "MCP-Protocol-Version", message.revision); !same)
    return same;
  if (auto same = check_header(channel, "Mcp-Method", message.method); !same)
    return same;
  if (message.method.equals("tools/call") || message.method.equals("prompts/get"))
    return check_header(channel, "Mcp-Name", message.name);
  if (message.method.equals("resources/read"))
    return check_header(channel, "Mcp-Name", message.uri);
  return {};
}

Result<void> check_mirrored_arguments(const std::vector<Tool>& tools, const ClientMessage& message,
                                      const ClientChannel& channel) {
  const auto name = message.name.string();
  auto tool = std::ranges::find(tools, name, &Tool::name);
  if (tool == tools.end())
    tool = std::ranges::find(tools, name, &Tool::agent_name);
  if (tool == tools.end())
    return {};
  // A client drops a tool whose marks are invalid, so it owes no header for one.
  const auto marked = mcp::header_params(tool->input_schema);
  if (!marked)
    return {};
  for (const auto& param : *marked) {
    auto value = message.arguments;
    for (const auto& key : param.path)
      value = value[key];
    if (auto same = check_header(channel, param.header, value); !same)
      return same;
  }
  return {};
}

} // namespace roomhost
