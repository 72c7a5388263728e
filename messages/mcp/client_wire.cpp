#include <roomhost/messages/mcp/client_wire.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/version.hpp>

#include <algorithm>
#include <array>

namespace roomhost::mcp {
namespace {

/// The newest first.
constexpr auto client_revisions =
    std::to_array<std::string_view>({"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"});

JsonObject client_message(std::string_view method, RequestId id = {}) {
  JsonObject message;
  message.add("jsonrpc", "2.0");
  if (id)
    message.add("id", id);
  message.add("method", method);
  return message;
}

/// Some servers give a number back as a string.
RequestId own_request(JsonView id) {
  const auto digits = id.is_string() ? id.text().substr(1, id.text().size() - 2) : id.text();
  return {static_cast<std::uint64_t>(
      std::max<std::int64_t>(JsonView{digits}.integer().value_or(0), 0))};
}

Reply reply_to_server(JsonView id, JsonView method) {
  JsonObject reply;
  reply.add("jsonrpc", "2.0").add("id", id);
  if (method.equals("ping"))
    reply.add("result", JsonObject{});
  else
    reply.add("error", JsonObject{}.add("code", -32601).add("message", "Method not found"));
  return {reply.take()};
}

void read_server_message(const Json& message, std::vector<ServerMessage>& out) {
  JsonView id;
  JsonView method;
  JsonView body;
  JsonView error;
  for (const auto& [key, value] : message.members()) {
    if (key.equals("id"))
      id = value;
    else if (key.equals("method"))
      method = value;
    else if (key.equals("result") || key.equals("params"))
      body = value;
    else if (key.equals("error") && !value.missing())
      error = value;
  }
  if (!method.is_string()) {
    if (const auto request = own_request(id))
      out.emplace_back(Response{request, message.share(body), message.share(error)});
  } else if (!id.missing()) {
    out.emplace_back(reply_to_server(id, method));
  } else if (method.equals("notifications/progress")) {
    out.emplace_back(Progress{own_request(body["progressToken"]), message.share(body)});
  } else if (method.equals("notifications/tools/list_changed")) {
    out.emplace_back(ToolsChanged{});
  }
}

} // namespace

std::string initialize_request(RequestId id) {
  JsonObject params;
  params.add("protocolVersion", client_revisions.front()).add("capabilities", JsonObject{});
  params.add("clientInfo", JsonObject{}.add("name", "roomhost").add("version", version()));
  return client_message("initialize", id).add("params", params).take();
}

std::string initialized_notification() {
  return client_message("notifications/initialized").take();
}

std::string list_tools_request(RequestId id, JsonView cursor) {
  JsonObject params;
  params.add_if_present("cursor", cursor);
  return client_message("tools/list", id).add("params", params).take();
}

std::string call_tool_request(RequestId id, std::string_view tool, JsonView arguments,
                              bool wants_progress) {
  JsonObject params;
  params.add("name", tool);
  if (wants_progress)
    params.add("_meta", JsonObject{}.add("progressToken", id));
  params.add("arguments", arguments.present() ? arguments : JsonView{"{}"});
  return client_message("tools/call", id).add("params", params).take();
}

std::string cancelled_notification(RequestId id) {
  return client_message("notifications/cancelled")
      .add("params", JsonObject{}.add("requestId", id))
      .take();
}

Result<Greeting> read_greeting(JsonView result) {
  auto revision = result["protocolVersion"].string();
  if (revision.empty())
    return Error{Errc::server_failed, "answered initialize with no protocolVersion"};
  if (std::find(client_revisions.begin(), client_revisions.end(), revision) ==
      client_revisions.end())
    return Error{Errc::server_failed,
                 "speaks MCP revision " + in_quotes(revision) + ", which roomhost does not"};
  return Greeting{std::move(revision), !result["capabilities"]["tools"].missing()};
}

std::vector<ServerMessage> read_server_messages(const Json& message) {
  std::vector<ServerMessage> messages;
  if (message.is_object())
    read_server_message(message, messages);
  for (const auto& element : message.elements())
    read_server_message(message.share(element), messages);
  return messages;
}

} // namespace roomhost::mcp
