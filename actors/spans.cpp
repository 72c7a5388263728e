#include <roomhost/actors/spans.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/append.hpp>
#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/provider/format.hpp>
#include <roomhost/messages/span_attributes.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

namespace roomhost::spans {
namespace {

constexpr std::size_t most_name_bytes = 128;
constexpr std::size_t most_content_bytes = 16 * kib;

/// Of something that a peer has chosen.
std::string bounded_name(std::string_view name) {
  return printable(utf8_prefix(name, most_name_bytes));
}

/// Begins the span `{verb} {subject}`, and has `describe` fill it in if it is recorded.
template <class Describe>
OpenSpan begin_span(const Place& place, SpanKind kind, std::string_view verb,
                    std::string_view subject, const Describe& describe) {
  OpenSpan open{place.tracer, kind, place.parent};
  if (auto* span = open.recorded()) {
    append(span->name, verb, subject.empty() ? "" : " ", subject);
    add_text(*span, "roomhost.room", place.room.value);
    describe(*span);
  }
  return open;
}

// -- Content --------------------------------------------------------------------------------------

bool takes_content(const OpenSpan& span) {
  return span.recorded() != nullptr && span.tracer()->options().captures_content;
}

void add_content(const OpenSpan& span, std::string_view key, JsonView json) {
  if (takes_content(span))
    add_text(*span.recorded(), key, utf8_prefix(json.text(), most_content_bytes));
}

/// The text is cut, and not the JSON around it.
void add_message(Span& span, std::string_view key, JsonObject message, std::string_view text) {
  JsonObject part;
  part.add("type", "text").add("content", utf8_prefix(text, most_content_bytes));
  add_text(span, key, JsonArray{}.add(message.add("parts", JsonArray{}.add(part))).take());
}

/// Only these spans have a tool's name, and only they may have its arguments and result.
bool names_tool(const OpenSpan& span) {
  return span.recorded()->find("gen_ai.tool.name") != nullptr;
}

void add_arguments(const OpenSpan& span, JsonView arguments) {
  if (takes_content(span) && names_tool(span))
    add_content(span, "gen_ai.tool.call.arguments", arguments);
}

void add_result(const OpenSpan& span, const Result<Json>& result) {
  if (result && takes_content(span) && names_tool(span))
    add_content(span, "gen_ai.tool.call.result", *result);
}

// -- Models and servers ---------------------------------------------------------------------------

std::string_view provider_name(ProviderApi api) {
  return api == ProviderApi::anthropic ? "anthropic"
         : api == ProviderApi::gemini  ? "gcp.gemini"
                                       : "openai";
}

std::string provider_name(const AgentSpec& agent) {
  if (agent.provider)
    return std::string{provider_name(agent.provider->api)};
  if (!agent.base_url.empty())
    return std::string{provider_name(ProviderApi::openai_chat)};
  const auto slash = agent.model.find('/');
  return slash == std::string::npos ? "unknown" : bounded_name(agent.model.substr(0, slash));
}

void add_operation(Span& span, std::string_view operation, std::string_view provider,
                   std::string_view model) {
  add_text(span, "gen_ai.operation.name", operation);
  add_text(span, "gen_ai.provider.name", provider);
  add_text(span, "gen_ai.request.model", model);
}

void add_usage(Span& span, const Usage& usage) {
  if (usage.tokens() == 0)
    return;
  // The convention counts cached tokens as input too.
  add_number(span, "gen_ai.usage.input_tokens", usage.input + usage.cache_read + usage.cache_write);
  add_number(span, "gen_ai.usage.output_tokens", usage.output);
  add_number(span, "gen_ai.usage.cache_read.input_tokens", usage.cache_read);
  add_number(span, "gen_ai.usage.cache_creation.input_tokens", usage.cache_write);
  if (usage.cost > 0)
    span.attributes.push_back({"roomhost.usage.cost", usage.cost});
  if (usage.estimated)
    span.attributes.push_back({"roomhost.usage.estimated", true});
}

/// The rest of a URL may hold a credential.
void add_address(Span& span, std::string_view url) {
  if (const auto parsed = HttpUrl::parse(url)) {
    add_text(span, "server.address", parsed->host);
    add_number(span, "server.port", parsed->port);
  }
}

OpenSpan begin_chat(const Place& place, std::string_view provider, std::string_view url,
                    std::string_view model) {
  const auto name = bounded_name(model);
  return begin_span(place, SpanKind::client, "chat", name, [&](Span& span) {
    add_operation(span, "chat", provider, name);
    add_address(span, url);
  });
}

void add_tool(Span& span, std::string_view name, std::string_view call_id) {
  add_text(span, "gen_ai.operation.name", "execute_tool");
  add_text(span, "gen_ai.tool.name", name);
  add_text(span, "gen_ai.tool.call.id", call_id);
}

OpenSpan begin_mcp(const Place& place, SpanKind kind, const McpRequest& request) {
  const bool of_tool = request.method == name_of(Method::call_tool);
  const bool named = of_tool ? place.tool_names : request.method == name_of(Method::get_prompt);
  const auto name = named ? bounded_name(request.name) : "";
  return begin_span(place, kind, request.method, name, [&](Span& span) {
    add_text(span, "mcp.method.name", request.method);
    add_text(span, "jsonrpc.request.id", bounded_name(request.request_id));
    if (of_tool)
      add_tool(span, name, request.call_id);
    else
      add_text(span, "gen_ai.prompt.name", name);
  });
}

} // namespace

TraceContext context_in(const Tracer& tracer, JsonView meta) {
  const auto parent = meta["traceparent"];
  return parent.is_string() ? tracer.extract(parent.string(), meta["tracestate"].string())
                            : TraceContext{};
}

// -- Starts and turns -----------------------------------------------------------------------------

OpenSpan begin_start(const Place& place) {
  return begin_span(place, SpanKind::internal, "start", "room", [](Span&) {});
}

void end_start(OpenSpan& span, Generation generation, std::string_view error_type) {
  if (span.recorded() != nullptr && generation)
    add_number(*span.recorded(), "roomhost.generation", generation.value);
  span.end(error_type);
}

OpenSpan begin_turn(const Place& place, TurnId turn, const RoomSettings* settings,
                    const Prompt& prompt) {
  const auto* agent = settings != nullptr && settings->agent ? &*settings->agent : nullptr;
  const auto name = agent != nullptr ? kind_of(*agent).name : "";
  return begin_span(place, SpanKind::client, "invoke_agent", name, [&](Span& span) {
    add_operation(span, "invoke_agent", agent != nullptr ? provider_name(*agent) : "unknown",
                  agent != nullptr ? bounded_name(agent->model) : "");
    add_text(span, "gen_ai.agent.name", name);
    add_text(span, "gen_ai.conversation.id", place.room.value);
    add_number(span, "roomhost.turn", turn.value);
    if (place.tracer.options().captures_content)
      add_message(span, "gen_ai.input.messages", JsonObject{}.add("role", "user"), prompt.text);
  });
}

void end_turn(OpenSpan& span, const Result<TurnOutcome>& outcome) {
  if (!outcome)
    return span.end(name_of(outcome.error().code));
  const bool completed = outcome->status == TurnStatus::completed;
  if (auto* recorded = span.recorded())
    add_usage(*recorded, outcome->usage);
  if (takes_content(span) && !outcome->text.empty())
    add_message(
        *span.recorded(), "gen_ai.output.messages",
        JsonObject{}.add("role", "assistant").add("finish_reason", completed ? "stop" : "error"),
        outcome->text);
  if (outcome->status == TurnStatus::failed && outcome->error)
    return span.end(name_of(outcome->error->code));
  span.end(completed ? "" : name_of(outcome->status));
}

// -- Model requests -------------------------------------------------------------------------------

OpenSpan begin_model_request(const Place& place, const ProviderSpec& provider,
                             std::string_view model) {
  return begin_chat(
      place, provider_name(provider.api),
      provider.url.empty() ? provider::format_of(provider.api).default_url : provider.url, model);
}

OpenSpan reported_model_request(const Place& place, const AgentSpec& agent, std::string_view model,
                                Millis took) {
  auto open = begin_chat(place, provider_name(agent), agent.base_url, model);
  if (auto* span = open.recorded())
    span->start -= took;
  return open;
}

void end_model_request(OpenSpan& span, const Usage& usage, std::string_view error_type) {
  if (auto* recorded = span.recorded())
    add_usage(*recorded, usage);
  span.end(error_type);
}

// -- Tools and MCP --------------------------------------------------------------------------------

OpenSpan begin_tool(const Place& place, const ToolUse& tool) {
  const auto name = place.tool_names ? bounded_name(tool.name) : "";
  auto open = begin_span(place, SpanKind::internal, "execute_tool", name, [&](Span& span) {
    add_tool(span, name, tool.id);
    add_text(span, "roomhost.server", bounded_name(tool.server));
  });
  add_arguments(open, tool.arguments);
  return open;
}

void end_tool(OpenSpan& span, const Result<Json>& result, std::string_view error_type) {
  add_result(span, result);
  span.end(error_type);
}

OpenSpan begin_sent(const Place& place, const McpRequest& request, const ServerSpec* server) {
  auto open = begin_mcp(place, SpanKind::client, request);
  add_arguments(open, request.arguments);
  auto* span = open.recorded();
  if (span == nullptr || server == nullptr)
    return open;
  add_text(*span, "roomhost.server", bounded_name(server->name));
  if (std::holds_alternative<StdioServer>(server->link)) {
    add_text(*span, "network.transport", "pipe");
  } else if (const auto* http = std::get_if<HttpServer>(&server->link)) {
    add_text(*span, "network.transport", "tcp");
    // What a variable has put into the URL may be its host.
    if (std::ranges::none_of(server->secrets, [&](const std::string& secret) {
          return http->url.find(secret) != std::string::npos;
        }))
      add_address(*span, http->url);
  }
  return open;
}

void end_sent(OpenSpan& span, const Result<Json>& result) {
  add_result(span, result);
  result ? end_mcp(span, *result) : end_mcp(span, result.error());
}

OpenSpan begin_received(const Place& place, const McpRequest& request, JsonView meta,
                        std::string_view revision) {
  const auto own_parent = context_in(place.tracer, meta);
  auto open = begin_mcp(
      {place.tracer, place.room, own_parent ? own_parent : place.parent, place.tool_names},
      SpanKind::server, request);
  if (auto* span = open.recorded()) {
    add_text(*span, "mcp.protocol.version", revision);
    if (own_parent)
      span->link = place.parent;
  }
  return open;
}

void end_mcp(OpenSpan& span, const Json& result) {
  span.end(span.recorded() != nullptr && result["isError"].is_true() ? tool_error : "");
}

void end_mcp(OpenSpan& span, const Error& error) {
  if (const auto code = JsonView{error.upstream}["code"].integer())
    return end_mcp(span, *code);
  span.end(name_of(error.code));
}

void end_mcp(OpenSpan& span, std::int64_t code) {
  const auto text = std::to_string(code);
  if (auto* recorded = span.recorded())
    add_text(*recorded, "rpc.response.status_code", text);
  span.end(text);
}

} // namespace roomhost::spans
