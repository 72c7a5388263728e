#include <roomhost/node/mcp/answers.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/messages/version.hpp>

#include <fmt/core.h>

namespace roomhost::mcp_answer {
namespace {

template <class Value>
std::string response(JsonView id, std::string_view kind, const Value& value) {
  return JsonObject{}.add("jsonrpc", "2.0").add("id", id).add(kind, value).take();
}

JsonObject notification(std::string_view method) {
  JsonObject message;
  message.add("jsonrpc", "2.0").add("method", method);
  return message;
}

JsonObject text_content(std::string_view text) {
  JsonObject content;
  content.add("type", "text").add("text", text);
  return content;
}

/// `execution` would offer tasks, which are not relayed.
JsonObject listed(const Tool& tool) {
  JsonObject definition;
  definition.add("name", tool.name).add("description", tool.description);
  for (const auto& member : tool.definition.members())
    if (!member.key.equals("name") && !member.key.equals("description") &&
        !member.key.equals("execution"))
      definition.add(member);
  return definition;
}

/// Revisions are dates, so they compare as text.
JsonArray content_for(std::string_view revision, JsonView content) {
  JsonArray known;
  for (const auto& piece : content.elements()) {
    if (piece["type"].equals("resource_link"))
      known.add(text_content(fmt::format("{}: {}", piece["name"].string(), piece["uri"].string())));
    else if (piece["type"].equals("audio") && revision < "2025-03-26")
      known.add(text_content(fmt::format("[{} left out]", piece["mimeType"].string())));
    else
      known.add(piece);
  }
  return known;
}

/// A model will read this, so what a server or resolver said is left to the operator.
std::string text_for_model(const Error& cause) {
  const bool quotes_a_peer =
      cause.code == Errc::server_failed || cause.code == Errc::resolver_failed;
  if (!quotes_a_peer)
    return cause.message();
  return fmt::format("{}: {}", name_of(cause.code),
                     cause.retryable || cause.code == Errc::resolver_failed
                         ? "the tool is not available, and the call did not run"
                         : "the tool's server failed; if the call reached it, it may have run");
}

} // namespace

std::string refusal(JsonView id, Code code, std::string_view message) {
  return response(id, "error",
                  JsonObject{}.add("code", static_cast<int>(code)).add("message", message));
}

std::string refusal(JsonView id, Code code, const Error& cause) {
  JsonObject error;
  error.add("code", static_cast<int>(code)).add("message", cause.message());
  return response(id, "error", error.add("data", to_json(cause)));
}

std::string initialized(JsonView id, std::string_view revision) {
  JsonObject result;
  result.add("protocolVersion", revision);
  result.add("capabilities", JsonView{R"({"tools":{"listChanged":true}})"});
  result.add("serverInfo", JsonObject{}.add("name", "roomhost").add("version", version()));
  return response(id, "result", result);
}

std::string pong(JsonView id) {
  return response(id, "result", JsonObject{});
}

std::string tool_list(JsonView id, const std::vector<Tool>& tools) {
  JsonArray definitions;
  for (const auto& tool : tools)
    definitions.add(listed(tool));
  return response(id, "result", JsonObject{}.add("tools", definitions));
}

std::string tool_result(JsonView id, JsonView result, std::string_view revision) {
  if (revision.empty() || revision >= "2025-06-18")
    return response(id, "result", result);
  JsonObject older;
  for (const auto& member : result.members())
    if (member.key.equals("content") && member.value.is_array())
      older.add("content", content_for(revision, member.value));
    else
      older.add(member);
  return response(id, "result", older);
}

std::string call_failure(JsonView id, const Error& cause) {
  if (!cause.upstream.empty())
    return response(id, "error", JsonView{cause.upstream});
  if (cause.code == Errc::unknown_tool)
    return refusal(id, Code::invalid_params, cause);
  JsonObject result;
  result.add("content", JsonArray{}.add(text_content(text_for_model(cause)))).add("isError", true);
  return response(id, "result", result);
}

std::string progress(JsonView token, JsonView params) {
  JsonObject relayed;
  relayed.add("progressToken", token);
  for (const auto& member : params.members())
    if (!member.key.equals("progressToken"))
      relayed.add(member);
  return notification("notifications/progress").add("params", relayed).take();
}

std::string tools_changed() {
  return notification("notifications/tools/list_changed").take();
}

} // namespace roomhost::mcp_answer
