#include <roomhost/actors/feed/name_gate.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

constexpr std::size_t reported_name_bytes = 64;
constexpr const char* hidden_cause =
    "the cause is left out of events while activity.toolNames is off";
constexpr const char* hidden_question = "The agent has a question for the turn's client.";

/// `Part`, and const if `Whole` is.
template <class Whole, class Part>
using PartOf = std::conditional_t<std::is_const_v<Whole>, const Part, Part>;

template <class AnyBody>
PartOf<AnyBody, std::string>* tool_in(AnyBody& body) {
  return std::visit(
      []<class Body>(Body& each) -> PartOf<AnyBody, std::string>* {
        if constexpr (requires { requires std::same_as<decltype(Body::tool), std::string>; })
          return &each.tool;
        return nullptr;
      },
      body);
}

template <class AnyBody>
PartOf<AnyBody, Error>* error_of(AnyBody& body) {
  using Found = PartOf<AnyBody, Error>*;
  const auto held = [](auto& error) -> Found { return error ? &*error : nullptr; };
  return std::visit(
      Overloaded{
          [](PartOf<AnyBody, event::Warning>& warning) { return &warning.error; },
          [&](PartOf<AnyBody, event::TurnEnded>& ended) { return held(ended.outcome.error); },
          [&]<class Body>(Body& each) -> Found {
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
  if (auto* error = error_of(body))
    error->upstream = std::string{};
}

void hide_tool_names(EventBody& body, bool for_own_client) {
  if (auto* tool = tool_in(body))
    tool->clear();
  if (auto* error = error_of(body); error != nullptr && may_name_a_tool(error->code))
    error->detail = hidden_cause;
  if (auto* question = std::get_if<Question>(&body); question != nullptr && !for_own_client)
    *question = {question->id, hidden_question, {}};
}

bool shows_tool_names(const EventBody& body) {
  if (const auto* question = std::get_if<Question>(&body))
    return question->title != hidden_question || !question->options.empty() ||
           !question->server.empty() || !question->schema.empty() || !question->url.empty() ||
           question->tool;
  const auto* tool = tool_in(body);
  const auto* error = error_of(body);
  return (tool != nullptr && !tool->empty()) ||
         (error != nullptr && may_name_a_tool(error->code) && error->detail != hidden_cause);
}

} // namespace roomhost
