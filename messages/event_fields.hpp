#pragma once

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/to_json.hpp>

// The fields of each kind of event. `Out` is a `JsonObject`, or takes fields as one does.

namespace roomhost {

inline std::optional<JsonObject> json_of(const std::optional<Error>& error) {
  return error ? std::optional{to_json(*error)} : std::nullopt;
}

inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

template <class Out>
void add_outcome(Out& out, const TurnOutcome& outcome) {
  out.add("status", name_of(outcome.status)).add("text", outcome.text).add("model", outcome.model);
  out.add("usage", to_json(outcome.usage)).add("error", json_of(outcome.error));
}

template <class Out>
void add_question(Out& out, const Question& question) {
  out.add("id", question.id).add("title", question.title);
  out.add("server", unless_empty(question.server)).add("url", unless_empty(question.url));
  if (!question.schema.empty())
    out.add("schema", JsonView{question.schema});
  else if (question.options.empty())
    out.add("schema", JsonObject{}.add("type", "string"));
  else
    out.add("options", question.options);
  if (question.tool)
    out.add("tool", to_json(*question.tool));
}

template <class Out>
Out& add_activity(Out& out, const Activity& activity) {
  return out.add("kind", name_of(activity.kind)).add("tool", unless_empty(activity.tool));
}

template <class Out>
void add_details(Out& out, const Event& event) {
  if (event.turn)
    out.add("turn", event.turn);
  std::visit(Overloaded{
                 [&](const event::RoomChanged& room) {
                   out.add("state", name_of(room.state)).add("error", json_of(room.error));
                   out.add("waitingForAgent", room.waiting_for_agent);
                 },
                 [&](const event::ServerChanged& server) {
                   out.add("server", server.server).add("state", name_of(server.state));
                   out.add("error", json_of(server.error));
                 },
                 [&](const event::ToolsChanged& tools) { out.add("count", tools.count); },
                 [&](const event::TurnStarted&) {},
                 [&](const event::TurnText& text) { out.add("delta", text.delta); },
                 [&](const event::TurnEnded& ended) { add_outcome(out, ended.outcome); },
                 [&](const Activity& activity) { add_activity(out, activity); },
                 [&](const event::CallStarted& call) {
                   out.add("call", call.call).add("tool", unless_empty(call.tool));
                 },
                 [&](const event::CallEnded& call) {
                   out.add("call", call.call).add("tool", unless_empty(call.tool));
                   out.add("outcome", name_of(call.outcome));
                   out.add("durationMs", static_cast<double>(call.duration.count()) / 1000);
                   out.add("error", json_of(call.error));
                 },
                 [&](const Question& question) { add_question(out, question); },
                 [&](const event::SignInNeeded& needed) {
                   out.add("server", needed.server).add("url", needed.url);
                 },
                 [&](const event::Warning& warning) { out.add("error", to_json(warning.error)); },
                 [&](const event::Missed& missed) { out.add("count", missed.count); },
             },
             event.body);
}

} // namespace roomhost
