#include <roomhost/actors/mcp_server/outcomes.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/mcp/revisions.hpp>

#include <fmt/core.h>

namespace roomhost::mcp_answer {
namespace {

constexpr std::string_view server_info_key = "io.modelcontextprotocol/serverInfo";
constexpr std::string_view first_revision_with_links = "2025-06-18";
constexpr std::string_view first_revision_with_audio = "2025-03-26";

bool is_list(Method method) {
  return method == Method::list_prompts || method == Method::list_resources ||
         method == Method::list_resource_templates;
}

// -- Results --------------------------------------------------------------------------------------

/// `execution` would offer tasks, which are not relayed. Legacy structured content is an object.
JsonObject listed(const Tool& tool, bool modern) {
  JsonObject definition;
  definition.add("name", tool.name).add("description", tool.description);
  for (const auto& [key, value] : tool.definition.members())
    if (!key.equals("name") && !key.equals("description") && !key.equals("execution") &&
        (modern || !key.equals("outputSchema") || value["type"].equals("object")))
      definition.add({key, value});
  return definition;
}

std::string block_for(std::string_view revision, JsonView block) {
  if (block["type"].equals("resource_link") && revision < first_revision_with_links)
    return text_content(fmt::format("{}: {}", block["name"].string(), block["uri"].string()))
        .take();
  if (block["type"].equals("audio") && revision < first_revision_with_audio)
    return text_content(fmt::format("[{} left out]", block["mimeType"].string())).take();
  return std::string{block.text()};
}

/// Structured content that has to go is kept as text, unless the server already said something.
JsonArray content_for(std::string_view revision, JsonView content, JsonView dropped) {
  JsonArray blocks;
  for (const auto& block : content.elements())
    blocks.add(JsonView{block_for(revision, block)});
  if (blocks.empty() && dropped.present())
    blocks.add(text_content(dropped.text()));
  return blocks;
}

JsonArray messages_for(std::string_view revision, JsonView messages) {
  JsonArray known;
  for (const auto& message : messages.elements())
    known.add(without(message, "content")
                  .add("content", JsonView{block_for(revision, message["content"])}));
  return known;
}

/// What only the modern era allows.
JsonView unstructured_content(JsonView result) {
  const auto content = result["structuredContent"];
  return content.is_object() ? JsonView{} : content;
}

/// A response up to its result. It is written by hand, so that a large result is never copied.
ClientReply begin_response(const Asked& asked) {
  constexpr std::size_t usual_bytes = 512;
  ClientReply reply;
  reply.text.reserve(usual_bytes);
  append(reply.text, R"({"jsonrpc":"2.0","id":)", asked.id, R"(,"result":)");
  return reply;
}

ClientReply for_legacy(const Asked& asked, const Json& result) {
  const JsonView id{asked.id};
  const auto dropped = unstructured_content(result);
  if (asked.revision >= first_revision_with_links && !dropped.present()) {
    auto reply = begin_response(asked);
    reply.append(result, result);
    reply.text += '}';
    return reply;
  }
  JsonObject older;
  for (const auto& [key, value] : result.members()) {
    if (key.equals("content") && value.is_array())
      older.add("content", content_for(asked.revision, value, dropped));
    else if (key.equals("messages") && value.is_array() && asked.method == Method::get_prompt)
      older.add("messages", messages_for(asked.revision, value));
    else if (!key.equals("structuredContent") || !dropped.present())
      older.add({key, value});
  }
  return response(id, "result", older);
}

JsonObject& add_modern_marks(JsonObject& result, std::string_view type, JsonObject meta) {
  return result.add("resultType", type).add("_meta", meta.add(server_info_key, server_info()));
}

ClientReply for_modern(const Asked& asked, const Json& result) {
  auto reply = begin_response(asked);
  auto& text = reply.text += '{';
  JsonView meta;
  bool complete = true;
  for (const auto& [key, value] : result.members()) {
    if (key.equals("_meta")) {
      meta = value;
    } else if (key.equals("resultType")) {
      complete = !value.equals("input_required");
    } else if (!key.equals("ttlMs") && !key.equals("cacheScope")) {
      text.append(key.text()).append(":");
      reply.append(result, value);
      text += ',';
    }
  }
  JsonObject own;
  if (complete && (is_list(asked.method) || asked.method == Method::read_resource))
    add_cache_hints(own);
  add_modern_marks(own, complete ? "complete" : "input_required", without(meta, server_info_key));
  text.append(own.take(), 1).append("}");
  return reply;
}

// -- Failures -------------------------------------------------------------------------------------

/// A model may read this, so what a server or resolver said is left to the operator.
Error fit_for_model(const Error& cause, Method method) {
  if (cause.code != Errc::server_failed && cause.code != Errc::resolver_failed)
    return cause;
  const bool ran = !cause.retryable && cause.code == Errc::server_failed;
  if (method != Method::call_tool)
    return {cause.code, ran ? "the server failed" : "the server is not available", cause.retryable};
  return {cause.code, ran ? "the tool's server failed; if the call reached it, it may have run"
                          : "the tool is not available, and the call did not run"};
}

ClientReply missing_resource(const Asked& asked, std::string_view message) {
  return refusal(JsonView{asked.id},
                 served::is_modern(asked.revision) ? Code::invalid_params
                                                   : Code::resource_not_found,
                 message, JsonObject{}.add("uri", JsonView{asked.uri}).json());
}

ClientReply own_failure(const Asked& asked, const Error& cause) {
  const JsonView id{asked.id};
  if (asked.method == Method::call_tool && cause.code != Errc::unknown_tool) {
    JsonObject result;
    result.add("content",
               JsonArray{}.add(text_content(fit_for_model(cause, asked.method).message())));
    result.add("isError", true);
    return served::is_modern(asked.revision) ? modern_result(id, std::move(result))
                                             : response(id, "result", result);
  }
  if (cause.code == Errc::not_found && !asked.uri.empty())
    return missing_resource(asked, cause.message());
  if (cause.code == Errc::not_found || cause.code == Errc::unknown_tool ||
      cause.code == Errc::invalid_request)
    return refusal(id, Code::invalid_params, cause);
  return refusal(id, Code::internal_error,
                 is_list(asked.method) ? cause : fit_for_model(cause, asked.method));
}

ClientReply servers_failure(const Asked& asked, JsonView error) {
  const bool modern = served::is_modern(asked.revision);
  // These are about the hop to the server. The client would take them to be about its own.
  if (has_code(error, Code::header_mismatch) || has_code(error, Code::unsupported_revision))
    return own_failure(asked, {Errc::server_failed, "the server refused the request", true});
  if (has_code(error, Code::capability_missing) && !modern)
    return own_failure(asked, {Errc::invalid_request,
                               fmt::format("the server needs client capabilities that it was not "
                                           "offered: {}",
                                           error["data"]["requiredCapabilities"].text())});
  if (!asked.uri.empty() &&
      (modern ? has_code(error, Code::resource_not_found)
              : has_code(error, Code::invalid_params) && error["data"]["uri"].present()))
    return missing_resource(asked, error["message"].string());
  const JsonView id{asked.id};
  if (modern && has_code(error, Code::resource_not_found))
    return refusal(id, Code::internal_error, error["message"].string(), error["data"]);
  auto reply = response(id, "error", error);
  if (modern && has_code(error, Code::capability_missing))
    reply.http_status = 400;
  else if (modern && has_code(error, Code::method_not_found))
    reply.http_status = 404;
  return reply;
}

} // namespace

JsonObject& add_cache_hints(JsonObject& result) {
  return result.add("ttlMs", 0).add("cacheScope", "private");
}

ClientReply modern_result(JsonView id, JsonObject result, JsonObject meta, std::string_view type) {
  return response(id, "result", add_modern_marks(result, type, std::move(meta)));
}

ClientReply tool_list(const Asked& asked, const Result<ToolList>& tools) {
  const JsonView id{asked.id};
  if (!tools)
    return refusal(id, Code::internal_error, tools.error());
  const bool modern = served::is_modern(asked.revision);
  JsonArray definitions;
  for (const auto& tool : **tools)
    definitions.add(listed(tool, modern));
  JsonObject result;
  result.add("tools", definitions);
  return modern ? modern_result(id, std::move(add_cache_hints(result)))
                : response(id, "result", result);
}

ClientReply outcome(const Asked& asked, Result<ToolResult> done) {
  if (!done)
    return done.error().upstream.empty() ? own_failure(asked, done.error())
                                         : servers_failure(asked, JsonView{done.error().upstream});
  auto reply = served::is_modern(asked.revision) ? for_modern(asked, done->result)
                                                 : for_legacy(asked, done->result);
  reply.receipt = std::move(done->receipt);
  return reply;
}

} // namespace roomhost::mcp_answer
