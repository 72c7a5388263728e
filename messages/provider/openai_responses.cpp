#include <roomhost/messages/provider/inspection.hpp>
#include <roomhost/messages/provider/openai.hpp>

namespace roomhost::provider {
namespace {

std::optional<Route> responses_route(std::string_view path) {
  if (path == "/responses" || path == "/responses/compact")
    return Route{};
  if (path == "/responses/input_tokens")
    return Route{.free = true};
  return std::nullopt;
}

void inspect_responses(Inspection& inspection, const Fields& body) {
  inspection.conversation(body["instructions"]);
  inspection.conversation(body["input"]);
  // A prompt that the provider stores may bring tools of its own.
  if (const auto prompt = body["prompt"]; !prompt.missing()) {
    inspection.provider_tool("prompt");
    inspection.conversation(prompt);
  }
}

void inspect_responses_tool(Inspection& inspection, const Fields& tool) {
  static const Names run_by_client{"function",    "custom",   "namespace",           "local_shell",
                                   "apply_patch", "computer", "computer_use_preview"};
  const auto type = tool["type"];
  if (type.equals("shell")) {
    const auto environment = tool["environment"];
    if (environment.missing() || Fields{environment, inspection}["type"].equals("local"))
      return;
  }
  if (type.equals("tool_search") && tool["execution"].equals("client"))
    return;
  inspection.typed_tool(tool, run_by_client);
  inspection.conversation(tool["input_image_mask"]);
  if (type.equals("namespace"))
    inspection.tools(tool["tools"]);
}

} // namespace

const Format& openai_responses_format() {
  using enum ReplyPart::Role;
  static const Format format{
      .default_url = openai_url,
      .base_path = "/v1",
      .route = responses_route,
      .routes = "/v1/responses, /v1/responses/compact and /v1/responses/input_tokens",
      .queries = {},
      .key_headers = {"authorization"},
      .headers = {"openai-beta"},
      .inspect = inspect_responses,
      .inspect_tool = inspect_responses_tool,
      .inert_keys = {"arguments", "annotations", "action", "actions", "outputs", "results"},
      .record_types = {},
      .reply_parts = {{"delta", text},
                      {"output", text},
                      {"response/usage", final_usage},
                      {"usage", usage},
                      {"response/error", error},
                      {"error", error},
                      {"message", error},
                      {"code", error_code}},
      .read_usage = openai_usage,
      .error_body = openai_error,
  };
  return format;
}

} // namespace roomhost::provider
