#include <roomhost/actors/journal/entries.hpp>

#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

#include <algorithm>
#include <array>

namespace roomhost {
namespace {

constexpr auto question_outcome_names =
    std::to_array<std::string_view>({"answered", "timed_out", "cancelled"});
constexpr auto unbounded_members = std::to_array<std::string_view>(
    {"prompt", "images", "text", "arguments", "result", "detail", "value", "reason"});

std::size_t decoded_size(std::string_view base64) {
  return base64.substr(0, base64.find('=')).size() * 3 / 4;
}

} // namespace

NewEntry entry::turn_queued(const Prompt& prompt, JsonView metadata) {
  JsonArray images;
  for (const auto& image : prompt.images)
    images.add(JsonObject{}.add("mimeType", image.mime_type).add("size", decoded_size(image.data)));
  JsonObject out;
  out.add("prompt", prompt.text).add("images", images).add_if_present("metadata", metadata);
  return {EntryType::turn_queued, out.json()};
}

NewEntry entry::turn_ended(TurnOutcome outcome) {
  outcome.stored = true;
  return {EntryType::turn_ended, without(to_json(outcome).json(), "turn").json()};
}

NewEntry entry::steer_dropped() {
  return notice("steer_dropped", "the run ended before the model got a steer");
}

NewEntry entry::notice(std::string_view code, std::string_view detail) {
  return {EntryType::notice, JsonObject{}.add("code", code).add("detail", detail).json()};
}

NewEntry entry::usage(std::string_view model, const Usage& usage) {
  JsonObject out;
  out.add("model", model).add("usage", to_json(usage));
  out.add("estimated", usage.estimated ? std::optional{true} : std::nullopt);
  return {EntryType::usage, out.json()};
}

NewEntry entry::tool_started(const ToolUse& tool) {
  return {EntryType::tool_started, to_json(tool).json()};
}

NewEntry entry::tool_ended(const CallRecord& call, WallTime now, bool replayed) {
  const auto took = std::chrono::duration_cast<Millis>(std::max(now, call.started) - call.started);
  JsonObject out;
  out.add("id", call.tool.id).add("outcome", name_of(call.outcome)).add("durationMs", took.count());
  if (replayed)
    out.add("replayed", true);
  if (call.result)
    out.add_if_present("result", *call.result);
  else
    out.add("error", to_json(call.result.error()));
  return {EntryType::tool_ended, out.json()};
}

NewEntry entry::question_opened(const OpenQuestion& open) {
  return {EntryType::question_opened, without(to_json(open).json(), "turn").json()};
}

NewEntry entry::question_closed(const Question& question, QuestionOutcome outcome,
                                const Answer& value, std::string_view reason) {
  JsonObject out;
  out.add("id", question.id)
      .add("outcome", question_outcome_names.at(static_cast<std::size_t>(outcome)));
  if (const auto form = Json::parse(value && !question.schema.empty() ? *value : ""); form)
    out.add("value", *form);
  else
    out.add("value", value);
  if (!reason.empty())
    out.add("reason", reason);
  return {EntryType::question_closed, out.json()};
}

std::vector<NewEntry> end_model_requests(TurnProgress& progress) {
  std::vector<NewEntry> entries;
  progress.usage = progress.usage_with_estimates();
  for (const auto& request : std::exchange(progress.model_requests, {}))
    entries.push_back(entry::usage(request.model, request.estimate));
  return entries;
}

std::vector<NewEntry> end_all(TurnProgress& progress, TurnOutcome outcome, WallTime now) {
  auto entries = end_model_requests(progress);
  for (const auto& open : std::exchange(progress.questions, {}))
    entries.push_back(entry::question_closed(open.question, QuestionOutcome::cancelled));
  for (auto& call : std::exchange(progress.calls, {})) {
    call.outcome =
        call.stage == CallRecord::Stage::running ? ToolOutcome::unknown : ToolOutcome::cancelled;
    if (call.open())
      entries.push_back(entry::tool_ended(call, now));
  }
  entries.insert(entries.end(), std::exchange(progress.held_steers, 0), entry::steer_dropped());
  if (!std::exchange(progress.ended, true))
    entries.push_back(entry::turn_ended(std::move(outcome)));
  return entries;
}

JournalEntry place(const NewEntry& entry, Seq seq, TurnId turn, WallTime time,
                   std::size_t value_bytes) {
  JsonObject out;
  out.add("seq", seq).add("time", rfc3339(time));
  out.add("turn", turn ? std::optional{turn} : std::nullopt).add("type", name_of(entry.type));
  std::optional<JsonObject> sizes;
  for (const auto& member : entry.members.members()) {
    const auto& value = member.value;
    const auto key = member.key.string();
    const bool may_be_cut = value.text().size() > value_bytes &&
                            std::find(unbounded_members.begin(), unbounded_members.end(), key) !=
                                unbounded_members.end();
    const auto text = may_be_cut && value.is_string() ? value.string() : std::string{};
    const auto whole = value.is_string() ? std::string_view{text} : value.text();
    if (!may_be_cut || whole.size() <= value_bytes) {
      out.add(member);
      continue;
    }
    out.add(key, utf8_prefix(whole, value_bytes));
    (sizes ? *sizes : sizes.emplace()).add(key, whole.size());
  }
  return {seq, turn, entry.type, out.add("cut", sizes).json()};
}

} // namespace roomhost
