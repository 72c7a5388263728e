#include <roomhost/messages/to_json.hpp>

#include <roomhost/messages/event_fields.hpp>

#include <fmt/chrono.h>

#include <array>

namespace roomhost {
namespace {

template <class Enum>
std::string_view nth_name(Enum value, std::initializer_list<std::string_view> names) {
  return std::data(names)[static_cast<std::size_t>(value)];
}

void add_nullable(JsonObject& out, std::string_view key, const std::optional<Error>& error) {
  if (error)
    out.add(key, to_json(*error));
  else
    out.add(key, JsonView{});
}

std::uint64_t count_in(JsonView number) {
  return number.integer().value_or(0);
}

} // namespace

std::string rfc3339(WallTime time) {
  const auto millis = std::chrono::duration_cast<Millis>(time.time_since_epoch()).count();
  // Events come many to a second, and the calendar is slow.
  thread_local std::pair<std::int64_t, std::string> last_second{-1, {}};
  if (std::exchange(last_second.first, millis / 1000) != millis / 1000)
    last_second.second = fmt::format("{:%FT%T}.000Z", fmt::gmtime(millis / 1000));
  auto text = last_second.second;
  auto digit = text.rbegin();
  for (auto left = millis % 1000; left > 0; left /= 10)
    *++digit = static_cast<char>('0' + left % 10);
  return text;
}

std::string_view name_of(RoomState state) {
  return nth_name(state, {"idle", "starting", "live", "retiring", "stuck"});
}

std::string_view name_of(ServerState state) {
  return nth_name(state, {"connecting", "ready", "failed", "closed"});
}

std::string_view name_of(ActivityKind kind) {
  return nth_name(kind, {"idle", "thinking", "tool", "waiting"});
}

std::string_view name_of(TurnStatus status) {
  return nth_name(status, {"completed", "cancelled", "failed"});
}

std::string_view name_of(CallOutcome outcome) {
  return nth_name(outcome, {"ok", "error", "failed", "timed_out", "cancelled", "retired"});
}

std::string_view name_of(LoadMode mode) {
  return nth_name(mode, {"essential", "discoverable"});
}

std::string_view name_of(const EventBody& body) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"room.state", "server.state", "tools.changed", "turn.started", "turn.text", "turn.ended",
       "activity", "call.started", "call.ended", "question", "sign_in", "warning", "missed"});
  static_assert(names.size() == std::variant_size_v<EventBody>);
  return names[body.index()];
}

JsonObject to_json(const Error& error) {
  JsonObject out;
  out.add("code", name_of(error.code)).add("detail", error.detail);
  out.add("retryable", error.retryable);
  return out;
}

JsonObject to_json(const Tool& tool) {
  JsonObject out;
  out.add("name", tool.name).add("agentName", tool.agent_name);
  out.add("server", tool.server).add("tool", tool.tool);
  out.add("label", tool.label).add("description", tool.description);
  out.add("loadMode", name_of(tool.load_mode)).add("inputSchema", tool.input_schema);
  return out;
}

JsonObject to_json(const TurnOutcome& outcome) {
  JsonObject out;
  add_outcome(out.add("turn", outcome.turn), outcome);
  if (!outcome.stored)
    out.add("stored", false);
  return out;
}

JsonObject to_json(const Usage& usage) {
  JsonObject out;
  out.add("input", usage.input).add("output", usage.output);
  out.add("cacheRead", usage.cache_read).add("cacheWrite", usage.cache_write);
  out.add("cost", usage.cost);
  return out.add("estimated", usage.estimated ? std::optional{true} : std::nullopt);
}

JsonObject to_json(const ToolUse& tool) {
  JsonObject out;
  out.add("id", tool.id).add("name", tool.name).add("server", unless_empty(tool.server));
  return out.add_if_present("arguments", tool.arguments);
}

JsonObject to_json(const OpenQuestion& open) {
  JsonObject out;
  add_question(out.add("turn", open.turn), open.question);
  return out.add("expiresAt", rfc3339(open.expires_at));
}

Error stored_error_in(JsonView json) {
  return {errc_named(json["code"].string()).value_or(Errc::internal), json["detail"].string(),
          json["retryable"].is_true()};
}

Usage usage_in(JsonView json) {
  return {count_in(json["input"]),           count_in(json["output"]),
          count_in(json["cacheRead"]),       count_in(json["cacheWrite"]),
          json["cost"].number().value_or(0), json["estimated"].is_true()};
}

TurnOutcome turn_outcome_in(JsonView json) {
  TurnOutcome outcome{.turn = {count_in(json["turn"])},
                      .text = json["text"].string(),
                      .model = json["model"].string(),
                      .usage = usage_in(json["usage"]),
                      .stored = !json["stored"].is_false()};
  for (const auto status : {TurnStatus::cancelled, TurnStatus::failed})
    if (json["status"].equals(name_of(status)))
      outcome.status = status;
  if (const auto error = json["error"]; error.is_object())
    outcome.error = stored_error_in(error);
  return outcome;
}

std::vector<std::string> names_of(const AgentCapabilities& has) {
  std::vector<std::string> names;
  for (const auto& [name, present] : {std::pair{"steering", has.steering},
                                      {"images", has.images},
                                      {"resume", has.resume},
                                      {"approval", has.approval},
                                      {"builtinTools", has.builtin_tools},
                                      {"nativeDelivery", has.native_delivery},
                                      {"toolChanges", has.tool_changes}})
    if (present)
      names.emplace_back(name);
  return names;
}

JsonObject to_json(const RoomStatus& status) {
  JsonArray servers;
  for (const auto& server : status.servers)
    servers.add(JsonObject{}
                    .add("name", server.name)
                    .add("state", name_of(server.state))
                    .add("tools", server.tools)
                    .add("signInUrl", unless_empty(server.sign_in_url))
                    .add("error", json_of(server.error)));
  JsonObject activity;
  JsonObject out;
  out.add("id", status.id.value).add("workspace", status.workspace);
  out.add("state", name_of(status.state)).add("generation", status.generation);
  out.add("servers", servers).add("pendingCalls", status.pending_calls);
  out.add("activity", add_activity(activity, status.activity));
  add_nullable(out, "lastError", status.last_error);
  out.add("waitingToStart", status.waiting_to_start);
  out.add("waitingForAgent", status.waiting_for_agent);
  if (!status.labels.empty())
    out.add("labels", status.labels);
  if (const auto& used = status.resources; used != ResourceUse{})
    out.add("resources", JsonObject{}
                             .add("memoryBytes", used.memory_bytes)
                             .add("processes", used.processes)
                             .add("diskBytes", used.disk_bytes));
  return out;
}

JsonObject to_json(const Event& event) {
  JsonObject out;
  out.add("type", name_of(event.body)).add("room", event.room.value);
  out.add("generation", event.generation).add("time", rfc3339(event.time));
  add_details(out, event);
  return out;
}

JsonObject what_happened(const Event& event) {
  JsonObject out;
  add_details(out.add("type", name_of(event.body)), event);
  return out;
}

} // namespace roomhost
