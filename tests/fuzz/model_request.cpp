#include "invariant.hpp"

#include <roomhost/messages/provider/request.hpp>

#include <boost/json.hpp>

namespace roomhost::fuzz {
namespace {

/// Reads what was passed on with another parser, as a provider would.
void check_as_provider(const provider::Rules& rules, const std::string& text) {
  boost::json::error_code unreadable;
  const auto body = boost::json::parse(text, unreadable);
  if (unreadable)
    return;
  const auto at = [&](std::string_view pointer) {
    boost::json::error_code absent;
    const auto* found = body.find_pointer(pointer, absent);
    return found == nullptr ? boost::json::value{} : *found;
  };
  invariant(at("/model") == "m", "only the room's model is asked for");
  invariant(at("/background") != true, "the reply will hold its usage");
  if (rules.provider.api == ProviderApi::openai_chat && at("/stream") == true)
    invariant(at("/stream_options/include_usage") == true, "a stream is asked for its usage");
  for (const auto* kind : {"/tools/0/type", "/tools/1/type"})
    invariant(at(kind) != "web_search" || rules.provider.api == ProviderApi::gemini,
              "the provider runs no tool");
}

void try_body(const provider::Rules& rules, const std::string& input) {
  const auto checked = provider::check_body(rules, {}, input);
  if (!checked)
    return;
  invariant(checked->text == input || rules.provider.api == ProviderApi::openai_chat,
            "a request is passed on unchanged");
  const auto again = provider::check_body(rules, {}, checked->text);
  invariant(again && again->text == checked->text, "what is passed on passes as it is");
  invariant(checked->estimate <= 1600 * input.size(), "an estimate does not wrap around");
  check_as_provider(rules, checked->text);
}

} // namespace

void try_input(const std::string& input) {
  using enum ProviderApi;
  for (const auto api : {anthropic, openai_chat, openai_responses, gemini}) {
    const provider::Rules rules{{api}, "m", true};
    try_body(rules, input);
    try_body(rules, R"({"model":"m",)" + input + "}");
    if (const auto target = provider::check_target(provider::format_of(api), "POST", input))
      invariant(target->path.find_first_of("%#? \\\r\n") == std::string::npos &&
                    target->path.find("/../") == std::string::npos,
                "a path has one reading");
  }
}

} // namespace roomhost::fuzz
