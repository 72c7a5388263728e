#include <roomhost/actors/feed/name_gate.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

constexpr std::size_t reported_name_bytes = 64;

std::string* tool_in(EventBody& body) {
  return std::visit(
      []<class Body>(Body& each) -> std::string* {
        if constexpr (requires(Body b) { b.tool; })
          return &each.tool;
        return nullptr;
      },
      body);
}

Error* error_in(EventBody& body) {
  const auto held = [](std::optional<Error>& error) { return error ? &*error : nullptr; };
  return std::visit(Overloaded{
                        [](event::Warning& warning) { return &warning.error; },
                        [&](event::TurnEnded& ended) { return held(ended.outcome.error); },
                        [&]<class Body>(Body& each) -> Error* {
                          if constexpr (requires(Body b) { b.error; })
                            return held(each.error);
                          return nullptr;
                        },
                    },
                    body);
}

/// These quote a listing, or what a server or the agent said.
bool may_name_a_tool(Errc code) {
  return code == Errc::server_failed || code == Errc::invalid_catalog || code == Errc::agent_failed;
}

} // namespace

void tidy(EventBody& body) {
  if (auto* tool = tool_in(body))
    *tool = printable(utf8_prefix(*tool, reported_name_bytes));
  if (auto* error = error_in(body))
    error->upstream = std::string{};
}

void hide_tool_names(EventBody& body, bool for_own_client) {
  if (auto* tool = tool_in(body))
    tool->clear();
  if (auto* error = error_in(body); error != nullptr && may_name_a_tool(error->code))
    error->detail = "the cause is left out of events while activity.toolNames is off";
  if (auto* question = std::get_if<Question>(&body); question != nullptr && !for_own_client)
    *question = {question->id, "The agent has a question for the turn's client.", {}};
}

} // namespace roomhost
