#pragma once

#include <roomhost/messages/relay.hpp>
#include <roomhost/messages/spec.hpp>
#include <roomhost/messages/tracer.hpp>
#include <roomhost/messages/turn.hpp>

// A room's spans, in OpenTelemetry's conventions for GenAI and MCP. Those are still drafts, so all
// of their names are in spans.cpp.

namespace roomhost::spans {

/// The `error_type` of a result that says `isError`.
inline constexpr std::string_view tool_error = "tool_error";

/// Where a new span belongs.
struct Place {
  const Tracer& tracer;
  const RoomId& room;
  const TraceContext& parent;
  /// Without it a span has no tool's name, arguments or result.
  bool tool_names = true;
};

/// The context in an MCP request's `_meta`.
TraceContext context_in(const Tracer& tracer, JsonView meta);

OpenSpan begin_start(const Place& place);
void end_start(OpenSpan& span, Generation generation, std::string_view error_type);

/// `settings` is null for a room whose spec cannot be used.
OpenSpan begin_turn(const Place& place, TurnId turn, const RoomSettings* settings,
                    const Prompt& prompt);
void end_turn(OpenSpan& span, const Result<TurnOutcome>& outcome);

OpenSpan begin_model_request(const Place& place, const ProviderSpec& provider,
                             std::string_view model);
/// Of one that has passed no relay, and that the agent tells of afterwards.
OpenSpan reported_model_request(const Place& place, const AgentSpec& agent, std::string_view model,
                                Millis took);
void end_model_request(OpenSpan& span, const Usage& usage, std::string_view error_type);

/// Of a call that roomhost does not send to a server.
OpenSpan begin_tool(const Place& place, const ToolUse& tool);
void end_tool(OpenSpan& span, const Result<Json>& result, std::string_view error_type);

struct McpRequest {
  std::string_view method;
  /// Of a tool or a prompt.
  std::string_view name;
  /// A tool's.
  JsonView arguments;
  /// Empty if it is not known.
  std::string_view request_id;
  /// The journal's, for a call of the agent.
  std::string_view call_id;
};

/// `server` is null for one that is refused before it has any.
OpenSpan begin_sent(const Place& place, const McpRequest& request, const ServerSpec* server);
void end_sent(OpenSpan& span, const Result<Json>& result);

/// `place.parent` is the HTTP request's span. A context in `meta` makes that a link.
OpenSpan begin_received(const Place& place, const McpRequest& request, JsonView meta,
                        std::string_view revision);

/// Each ends a span of either side: with a result, a failure, or a JSON-RPC error's code.
void end_mcp(OpenSpan& span, const Json& result);
void end_mcp(OpenSpan& span, const Error& error);
void end_mcp(OpenSpan& span, std::int64_t code);

} // namespace roomhost::spans
