#include <roomhost/actors/turn/resume_note.hpp>

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t quoted_bytes = 2000;
constexpr std::size_t most_calls_listed = 64;

std::string excerpt(std::string_view text) {
  return printable(utf8_prefix(text, quoted_bytes)) + (text.size() > quoted_bytes ? " [cut]" : "");
}

std::string fate_of(const CallRecord& call) {
  if (call.stage == CallRecord::Stage::approved)
    return "approved, and not run yet. Call it again with exactly the same arguments, and it runs.";
  if (call.outcome == ToolOutcome::unknown)
    return "its outcome is unknown: it may have run. Check before you repeat it.";
  const auto said = call.result ? excerpt(result_text(*call.result)) : "";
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
    note += fmt::format("\n- {}{}{} {}: {}", printable(tool.server), tool.server.empty() ? "" : "/",
                        printable(tool.name), excerpt(tool.arguments.text()), fate_of(calls[i]));
  }
  return note;
}

} // namespace roomhost
