#include <roomhost/messages/mcp/dialect.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/mcp/inputs.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/version.hpp>

#include <fmt/core.h>

namespace roomhost::mcp {
namespace {

JsonObject client_notification(std::string_view method) {
  JsonObject message;
  message.add("jsonrpc", "2.0").add("method", method);
  return message;
}

/// A request up to its params. No method's name needs escaping.
std::string begin_request(RequestId id, std::string_view method) {
  constexpr std::size_t usual_bytes = 512;
  std::string text;
  text.reserve(usual_bytes);
  append(text, R"({"jsonrpc":"2.0","id":)", std::to_string(id.value), R"(,"method":")", method,
         R"(","params":)");
  return text;
}

std::string client_request(RequestId id, std::string_view method, const JsonObject& params) {
  auto text = begin_request(id, method);
  append_json(text, params);
  text += '}';
  return text;
}

JsonView tool_arguments(const RelayedRequest& request) {
  return JsonView{request.arguments.present() ? request.arguments.text() : "{}"};
}

JsonObject client_identity() {
  return JsonObject{}.add("name", "roomhost").add("version", version());
}

JsonObject relayed_params(const RelayedRequest& request, JsonObject params = {}) {
  if (request.method == Method::call_tool) {
    params.add("name", request.tool);
    params.add("arguments", tool_arguments(request));
    return params;
  }
  for (const auto& member : request.arguments.members())
    if (!member.key.equals("_meta") && !member.key.equals("inputResponses") &&
        !member.key.equals("requestState"))
      params.add(member);
  return params;
}

JsonObject relayed_meta(RequestId id, const RelayedRequest& request) {
  JsonObject meta;
  if (request.wants_progress)
    meta.add("progressToken", id);
  const auto* trace = request.trace;
  if (request.context != nullptr)
    for (const auto& member : request.context->meta.members())
      if (trace == nullptr ||
          !(member.key.equals("traceparent") || member.key.equals("tracestate")))
        meta.add(member);
  if (trace == nullptr)
    return meta;
  std::string quoted; // It needs no escaping.
  append(quoted, "\"", trace->traceparent(), "\"");
  meta.add("traceparent", JsonView{quoted});
  if (trace->state)
    meta.add("tracestate", *trace->state);
  return meta;
}

/// It is written by hand, so that the arguments are copied only once.
std::string session_tool_call(RequestId id, const RelayedRequest& request, bool has_meta) {
  auto text = begin_request(id, name_of(Method::call_tool));
  if (has_meta) {
    text += R"({"_meta":)";
    append_json(text, relayed_meta(id, request));
  }
  text += has_meta ? R"(,"name":)" : R"({"name":)";
  append_json(text, request.tool);
  text += R"(,"arguments":)";
  append_json(text, tool_arguments(request));
  text += "}}";
  return text;
}

} // namespace

ClientRequest Dialect::discover(RequestId id) const {
  return modern_request(id, "server/discover", {}, {}, general_capabilities(server_));
}

std::string Dialect::initialize(RequestId id, std::string_view revision) const {
  JsonObject params;
  params.add("protocolVersion", revision);
  params.add("capabilities", general_capabilities(server_)).add("clientInfo", client_identity());
  return client_request(id, "initialize", params);
}

std::string Dialect::initialized() {
  return client_notification("notifications/initialized").take();
}

ServerTools Dialect::admit(ServerTools tools, std::vector<std::string>& left_out) {
  header_params_.clear();
  if (has_session() || !over_http_)
    return tools;
  std::vector<ServerTool> callable;
  for (const auto& tool : *tools) {
    auto params = header_params(tool.input_schema);
    if (!params) {
      left_out.push_back(fmt::format("lists the tool {}, which is left out: {}",
                                     in_quotes(tool.name), params.error().detail));
      continue;
    }
    if (!params->empty())
      header_params_[tool.name] = std::move(*params);
    callable.push_back(tool);
  }
  return std::make_shared<const std::vector<ServerTool>>(std::move(callable));
}

ClientRequest Dialect::list_tools(RequestId id, JsonView cursor) const {
  return own_request(id, "tools/list", JsonObject{}.add_if_present("cursor", cursor));
}

ClientRequest Dialect::relay(RequestId id, const RelayedRequest& request) const {
  if (!has_session())
    return relay_modern(id, request);
  const bool has_meta = request.wants_progress || request.trace != nullptr ||
                        (request.context != nullptr && request.context->meta.present());
  if (request.method == Method::call_tool)
    return {session_tool_call(id, request, has_meta)};
  // The arguments come last, or a large one would be moved to make room.
  JsonObject params;
  if (has_meta)
    params.add("_meta", relayed_meta(id, request));
  return {client_request(id, name_of(request.method), relayed_params(request, std::move(params)))};
}

ClientRequest Dialect::relay_modern(RequestId id, const RelayedRequest& request) const {
  const auto* context = request.context;
  const bool caller_plays = context != nullptr && context->plays_rounds;
  auto params = relayed_params(request);
  params.add_if_present("inputResponses", caller_plays ? JsonView{context->input_responses}
                                                       : request.input_responses);
  params.add_if_present("requestState",
                        caller_plays ? JsonView{context->request_state} : request.request_state);
  auto meta = relayed_meta(id, request);
  if (context != nullptr && context->takes_logs && context->log_level)
    meta.add("io.modelcontextprotocol/logLevel", name_of(*context->log_level));

  auto made = modern_request(id, name_of(request.method), std::move(params), std::move(meta),
                             call_capabilities(server_, context));
  if (!over_http_)
    return made;
  if (request.method == Method::call_tool) {
    made.headers["Mcp-Name"] = header_value(request.tool);
    if (const auto found = header_params_.find(request.tool); found != header_params_.end())
      add_param_headers(made.headers, found->second, request.arguments);
  } else if (request.method == Method::get_prompt || request.method == Method::read_resource) {
    const auto name = request.arguments[request.method == Method::get_prompt ? "name" : "uri"];
    made.headers["Mcp-Name"] = header_value(name.string());
  }
  return made;
}

std::string Dialect::cancellation(RequestId id) const {
  if (over_http_ && !has_session())
    return {};
  return client_notification("notifications/cancelled")
      .add("params", JsonObject{}.add("requestId", id))
      .take();
}

ClientRequest Dialect::subscribe(RequestId id, std::string_view uri, bool wanted) const {
  return own_request(id, name_of(wanted ? Method::subscribe : Method::unsubscribe),
                     JsonObject{}.add("uri", uri));
}

ClientRequest Dialect::set_log_level(RequestId id, Severity level) const {
  return own_request(id, "logging/setLevel", JsonObject{}.add("level", name_of(level)));
}

bool Dialect::has_changes_to_listen_for(const std::set<std::string>& uris) const {
  return greeting_.tools_change || greeting_.prompts_change || greeting_.resources_change ||
         (greeting_.subscriptions && !uris.empty());
}

ClientRequest Dialect::listen(RequestId id, const std::set<std::string>& uris) const {
  JsonObject filter;
  if (greeting_.tools_change)
    filter.add("toolsListChanged", true);
  if (greeting_.prompts_change)
    filter.add("promptsListChanged", true);
  if (greeting_.resources_change)
    filter.add("resourcesListChanged", true);
  if (greeting_.subscriptions && !uris.empty())
    filter.add("resourceSubscriptions", std::vector<std::string>(uris.begin(), uris.end()));
  return own_request(id, "subscriptions/listen", JsonObject{}.add("notifications", filter));
}

Result<ReadResult> Dialect::read_result(Json result) const {
  if (has_session())
    return ReadResult{std::move(result)};
  const auto type = result["resultType"];
  const bool wants_input = type.equals("input_required");
  if (type.present() && !wants_input && !type.equals("complete"))
    return Error{Errc::server_failed, "answered with a resultType that MCP does not have"};
  return ReadResult{without_hop_fields(result), wants_input};
}

bool Dialect::is_outdated_by(JsonView error) const {
  const bool headers_differ = over_http_ && !has_session() && error["code"].integer() == -32020;
  return headers_differ || refuses_revision(error);
}

ClientRequest Dialect::own_request(RequestId id, std::string_view method, JsonObject params) const {
  if (has_session())
    return {client_request(id, method, params)};
  return modern_request(id, method, std::move(params), {}, general_capabilities(server_));
}

ClientRequest Dialect::modern_request(RequestId id, std::string_view method, JsonObject params,
                                      JsonObject meta, JsonView capabilities) const {
  meta.add("io.modelcontextprotocol/protocolVersion", modern_client_revision);
  meta.add("io.modelcontextprotocol/clientCapabilities", capabilities);
  meta.add("io.modelcontextprotocol/clientInfo", client_identity());
  ClientRequest request{client_request(id, method, params.add("_meta", meta))};
  if (over_http_) {
    request.headers["MCP-Protocol-Version"] = modern_client_revision;
    request.headers["Mcp-Method"] = method;
  }
  return request;
}

} // namespace roomhost::mcp
