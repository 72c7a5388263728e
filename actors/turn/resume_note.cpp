#include <roomhost/actors/turn/resume_note.hpp>

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t quoted_bytes = 2000;
constexpr std::size_t most_calls_listed = 64;

/// Agents take `@path` in a prompt for a file to attach, and its escape means the same in JSON.
std::string json_excerpt(std::string_view json, std::size_t bytes = quoted_bytes) {
  auto text = std::string{utf8_prefix(json, bytes)} + (json.size() > bytes ? " [cut]" : "");
  replace_all(text, "@", "\\u0040");
  return text;
}

std::string fate_of(const CallRecord& call) {
  if (call.stage == CallRecord::Stage::approved)
    return "approved, and not run yet. Call it again with exactly the same arguments, and it runs.";
  if (call.outcome == ToolOutcome::unknown)
    return "its outcome is unknown: it may have run. Check before you repeat it.";
  std::string text;
  append_json(text, std::string_view{call.result ? result_text(*call.result) : ""});
  const auto said = json_excerpt(text);
  if (call.outcome == ToolOutcome::denied)
    return "not run. " + said;
  if (!call.result)
    return fmt::format("it failed ({}), and may have run.", name_of(call.result.error().code));
  return "it ran. Calling it again with the same arguments gives the whole result, and does not "
         "run it twice. The result: " +
         said;
}

} // namespace

std::string resume_note(const std::vector<CallRecord>& calls) {
  std::string note = "[Resumed] You were interrupted by a restart, and not by the user. Go on with "
                     "the last request from where you were, and do not repeat what is done.";
  if (!calls.empty())
    note +=
        "\nThese tool calls were under way. This list replaces any error that you got for them:";
  for (auto i = calls.size() - std::min(calls.size(), most_calls_listed); i < calls.size(); ++i) {
    const auto& tool = calls[i].tool;
    // The conversation lacks an unfinished call, so one that is to be repeated is given whole.
    const auto bytes = calls[i].open() ? tool.arguments.text().size() : quoted_bytes;
    note += fmt::format("\n- {}{}{} {}: {}", printable(tool.server), tool.server.empty() ? "" : "/",
                        printable(tool.name), json_excerpt(tool.arguments.text(), bytes),
                        fate_of(calls[i]));
  }
  return note;
}

} // namespace roomhost
