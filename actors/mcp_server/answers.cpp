#include <roomhost/actors/mcp_server/answers.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/messages/version.hpp>

namespace roomhost::mcp_answer {

bool has_code(JsonView error, Code code) {
  return error["code"].integer() == static_cast<int>(code);
}

ClientReply refusal(JsonView id, Code code, std::string_view message, JsonView data) {
  JsonObject error;
  error.add("code", static_cast<int>(code)).add("message", message);
  return response(id, "error", error.add_if_present("data", data));
}

ClientReply refusal(JsonView id, Code code, const Error& cause) {
  return refusal(id, code, cause.message(), to_json(cause).json());
}

ClientReply modern_refusal(JsonView id, Code code, std::string_view message, JsonView data) {
  auto reply = refusal(id, code, message, data);
  if (code == Code::method_not_found)
    reply.http_status = 404;
  else if (code == Code::header_mismatch || code == Code::capability_missing ||
           code == Code::unsupported_revision)
    reply.http_status = 400;
  return reply;
}

ClientReply malformed(JsonView id, Code code, std::string_view message) {
  return {refusal(id, code, message).text, 400};
}

ClientReply unreadable(const Error& cause, JsonView id) {
  const auto code = cause.code == Errc::limit_exceeded ? Code::invalid_request : Code::parse_error;
  return {refusal(id, code, cause).text, 400};
}

JsonObject server_info() {
  JsonObject info;
  info.add("name", "roomhost").add("version", version());
  return info;
}

/// All of them: a client outlives generations, and the next one may have any server.
JsonView server_capabilities() {
  return JsonView{R"({"tools":{"listChanged":true},"prompts":{"listChanged":true},)"
                  R"("resources":{"listChanged":true,"subscribe":true},)"
                  R"("logging":{},"completions":{}})"};
}

JsonObject text_content(std::string_view text) {
  JsonObject content;
  content.add("type", "text").add("text", text);
  return content;
}

std::string request(JsonView id, std::string_view method, JsonView params) {
  JsonObject message;
  message.add("jsonrpc", "2.0").add_if_present("id", id).add("method", method);
  return message.add_if_present("params", params).take();
}

std::string notification(std::string_view method, JsonView params) {
  return request({}, method, params);
}

std::string progress(JsonView token, JsonView params) {
  JsonObject relayed;
  relayed.add("progressToken", token);
  for (const auto& member : params.members())
    if (!member.key.equals("progressToken"))
      relayed.add(member);
  return notification("notifications/progress", JsonView{relayed.take()});
}

Urgency urgency_of(Notice::Kind kind) {
  switch (kind) {
  case Notice::Kind::tools_changed:
  case Notice::Kind::prompts_changed:
  case Notice::Kind::resources_changed:
    return Urgency::change;
  case Notice::Kind::resource_updated:
  case Notice::Kind::elicitation_complete:
    return Urgency::update;
  case Notice::Kind::log:
    break;
  }
  return Urgency::advisory;
}

bool reaches(JsonView log, Severity least) {
  return severity_named(log["level"].string()).value_or(Severity::debug) >= least;
}

} // namespace roomhost::mcp_answer
