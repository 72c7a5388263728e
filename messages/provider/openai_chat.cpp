#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/provider/inspection.hpp>
#include <roomhost/messages/provider/openai.hpp>

namespace roomhost::provider {
namespace {

std::optional<Route> chat_route(std::string_view path) {
  return path == "/chat/completions" ? std::optional{Route{}} : std::nullopt;
}

/// A stream of this format has no usage unless it is asked for.
void ask_for_usage(Inspection& inspection, const Fields& body) {
  const auto options = body["stream_options"];
  if (Fields{options, inspection}["include_usage"].is_true())
    return;
  const auto asking = with_member(options, "include_usage", JsonView{"true"});
  if (options.present())
    inspection.edit = {options.text(), std::string{asking.text()}};
  else
    inspection.edit = {body.text().substr(body.text().size() - 1, 0),
                       R"(,"stream_options":)" + std::string{asking.text()}};
}

void inspect_chat(Inspection& inspection, const Fields& body) {
  inspection.conversation(body["messages"]);
  inspection.answers(body["n"]);
  const auto stream = body["stream"];
  if (stream.is_true())
    ask_for_usage(inspection, body);
  else if (!stream.missing() && !stream.is_false())
    inspection.refuse({Errc::invalid_request, "the request's \"stream\" is not true or false"});
}

void inspect_chat_tool(Inspection& inspection, const Fields& tool) {
  static const Names run_by_client{"function", "custom"};
  inspection.typed_tool(tool, run_by_client);
}

} // namespace

const Format& openai_chat_format() {
  using enum ReplyPart::Role;
  static const Format format{
      .default_url = openai_url,
      .base_path = "/v1",
      .route = chat_route,
      .routes = "/v1/chat/completions",
      .queries = {},
      .key_headers = {"authorization"},
      .headers = {"openai-beta"},
      .inspect = inspect_chat,
      .inspect_tool = inspect_chat_tool,
      .inert_keys = {"arguments", "annotations"},
      .record_types = {},
      .reply_parts = {{"choices/delta/content", text},
                      {"choices/delta/refusal", text},
                      {"choices/delta/reasoning", text},
                      {"choices/delta/reasoning_content", text},
                      {"choices/delta/function_call/arguments", text},
                      {"choices/delta/tool_calls/function/arguments", text},
                      {"choices/delta/tool_calls/custom/input", text},
                      {"choices/message", text},
                      {"usage", usage},
                      {"choices/usage", usage},
                      {"choices/finish_reason", finish},
                      {"error", error}},
      .read_usage = openai_usage,
      .error_body = openai_error,
  };
  return format;
}

} // namespace roomhost::provider
