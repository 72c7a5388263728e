#include <roomhost/actors/journal/progress.hpp>

#include <roomhost/messages/to_json.hpp>

#include <algorithm>
#include <array>

namespace roomhost {
namespace {

constexpr auto tool_outcome_names = std::to_array<std::string_view>(
    {"ok", "error", "failed", "timed_out", "denied", "cancelled", "unknown"});
constexpr auto call_stage_names =
    std::to_array<std::string_view>({"asking", "approved", "running", "ended"});

template <class Enum, std::size_t count>
Enum enum_named(const std::array<std::string_view, count>& names, JsonView name) {
  return static_cast<Enum>(std::find(names.begin(), names.end() - 1, name.string()) -
                           names.begin());
}

std::int64_t epoch_millis(WallTime time) {
  return std::chrono::duration_cast<Millis>(time.time_since_epoch()).count();
}

WallTime wall_time_in(JsonView millis) {
  return WallTime{Millis{millis.integer().value_or(0)}};
}

JsonObject stored_call(const CallRecord& call, bool resumes) {
  JsonObject out;
  out.add("tool", to_json(resumes ? call.tool : ToolUse{call.tool.id}));
  out.add("stage", call_stage_names.at(static_cast<std::size_t>(call.stage)));
  out.add("started", epoch_millis(call.started));
  if (!resumes)
    return out;
  out.add("guarded", call.guarded).add("carried", call.carried).add("warned", call.warned);
  out.add("outcome", name_of(call.outcome)).add("remark", call.remark);
  return call.result ? out.add_if_present("result", *call.result)
                     : out.add("error", to_json(call.result.error()));
}

/// Copies, since a part of the state would keep all of it in memory.
Json own_copy(JsonView value) {
  return value.present() ? Json::trusted(std::string{value.text()}) : Json{};
}

ToolUse tool_use_in(JsonView json) {
  return {json["id"].string(), json["name"].string(), json["server"].string(),
          own_copy(json["arguments"])};
}

CallRecord call_record_in(JsonView json) {
  const auto error = json["error"];
  return {.tool = tool_use_in(json["tool"]),
          .stage = enum_named<CallRecord::Stage>(call_stage_names, json["stage"]),
          .started = wall_time_in(json["started"]),
          .guarded = json["guarded"].is_true(),
          .carried = json["carried"].is_true(),
          .outcome = enum_named<ToolOutcome>(tool_outcome_names, json["outcome"]),
          .result =
              error.present() ? Result<Json>{stored_error_in(error)} : own_copy(json["result"]),
          .warned = json["warned"].is_true(),
          .remark = json["remark"].string()};
}

/// Only an approval outlives its agent.
JsonObject stored_question(const OpenQuestion& open, bool resumes) {
  const auto& question = open.question;
  JsonObject out;
  out.add("id", question.id).add("expires", epoch_millis(open.expires_at));
  if (resumes && question.tool)
    out.add("title", question.title)
        .add("options", question.options)
        .add("tool", to_json(*question.tool));
  return out;
}

OpenQuestion open_question_in(TurnId turn, JsonView json) {
  Question question{{static_cast<std::uint64_t>(json["id"].integer().value_or(0))},
                    json["title"].string()};
  for (const auto& option : json["options"].elements())
    question.options.push_back(option.string());
  if (const auto tool = json["tool"]; tool.present())
    question.tool = tool_use_in(tool);
  return {turn, std::move(question), wall_time_in(json["expires"])};
}

} // namespace

std::string_view name_of(ToolOutcome outcome) {
  return tool_outcome_names.at(static_cast<std::size_t>(outcome));
}

Usage TurnProgress::usage_with_estimates() const {
  auto all = usage;
  for (const auto& request : model_requests)
    all += request.estimate;
  return all;
}

bool TurnProgress::finished() const {
  return ended && questions.empty() && model_requests.empty() &&
         std::none_of(calls.begin(), calls.end(), [](const auto& call) { return call.open(); });
}

Json to_json(const TurnProgress& progress, bool resumes) {
  JsonArray calls;
  for (const auto& call : progress.calls)
    calls.add(stored_call(call, resumes));
  JsonArray questions;
  for (const auto& open : progress.questions)
    questions.add(stored_question(open, resumes));
  JsonArray requests;
  for (const auto& request : progress.model_requests)
    requests.add(to_json(request.estimate).add("model", request.model));
  JsonObject out;
  out.add("begun", progress.begun).add("inConversation", progress.in_conversation);
  out.add("interrupted", progress.interrupted).add("cancelled", progress.cancelled);
  out.add("ended", progress.ended).add("resumes", progress.resumes);
  out.add("questionsAsked", progress.questions_asked).add("toolsUsed", progress.tools_used);
  out.add("model", progress.model).add("usage", to_json(progress.usage));
  out.add("modelRequests", requests).add("heldSteers", progress.held_steers);
  if (resumes && progress.trace)
    out.add("traceparent", progress.trace.traceparent());
  if (resumes && progress.trace.state)
    out.add("tracestate", *progress.trace.state);
  return out.add("questions", questions).add("calls", calls).json();
}

TurnProgress progress_in(TurnId turn, const Json& json) {
  const auto count = [&](std::string_view key) -> std::uint64_t {
    return json[key].integer().value_or(0);
  };
  TurnProgress progress{
      .begun = json["begun"].is_true(),
      .in_conversation = json["inConversation"].is_true(),
      .interrupted = json["interrupted"].is_true(),
      .cancelled = json["cancelled"].is_true(),
      .ended = json["ended"].is_true(),
      .resumes = static_cast<unsigned>(count("resumes")),
      .questions_asked = count("questionsAsked"),
      .tools_used = count("toolsUsed"),
      .model = json["model"].string(),
      .usage = usage_in(json["usage"]),
      .trace = TraceContext::parse(json["traceparent"].string(), json["tracestate"].string()),
      .held_steers = count("heldSteers")};
  for (const auto& call : json["calls"].elements())
    progress.calls.push_back(call_record_in(call));
  for (const auto& open : json["questions"].elements())
    progress.questions.push_back(open_question_in(turn, open));
  for (const auto& request : json["modelRequests"].elements())
    progress.model_requests.push_back({0, request["model"].string(), usage_in(request)});
  return progress;
}

} // namespace roomhost
