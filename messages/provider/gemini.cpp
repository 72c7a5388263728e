#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/provider/inspection.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::provider {
namespace {

/// Whatever a room calls its model, the name cannot lead to another route.
bool is_plain_model_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return is_alphanumeric(c) || c == '-' || c == '.' || c == '_';
  });
}

std::optional<Route> gemini_route(std::string_view path) {
  for (const std::string_view start : {"/v1beta/models/", "/v1/models/", "/v1alpha/models/"}) {
    const auto colon = path.find(':');
    if (!path.starts_with(start) || colon == std::string_view::npos)
      continue;
    const auto model = path.substr(start.size(), colon - start.size());
    const auto method = path.substr(colon + 1);
    if (is_plain_model_name(model) &&
        is_among(method, {"generateContent", "streamGenerateContent", "countTokens"}))
      return Route{method == "countTokens", std::string{model}};
  }
  return std::nullopt;
}

void inspect_gemini_request(Inspection& inspection, const Fields& request) {
  inspection.conversation(request["systemInstruction"]);
  inspection.conversation(request["contents"]);
  inspection.answers(Fields{request["generationConfig"], inspection}["candidateCount"]);
  // A cache that the provider stores may bring tools of its own.
  if (!request["cachedContent"].missing())
    inspection.provider_tool("cached_content");
}

void inspect_gemini(Inspection& inspection, const Fields& body) {
  inspect_gemini_request(inspection, body);
  const Fields counted{body["generateContentRequest"], inspection};
  inspection.other_models(counted["model"]);
  inspection.tools(counted["tools"]);
  inspect_gemini_request(inspection, counted);
}

/// Each of a tool's keys is a kind.
void inspect_gemini_tool(Inspection& inspection, const Fields& tool) {
  for (const auto& field : tool.all()) {
    const auto kind = snake_case(field.key.string());
    if (kind != "function_declarations" && kind != "computer_use" && !field.value.missing())
      inspection.provider_tool(kind == "mcp_servers" ? "mcp" : kind, field.key.string());
  }
}

Usage gemini_usage(JsonView usage, const Usage& /*before*/) {
  const auto prompt = tokens_in(usage["promptTokenCount"]);
  const auto cached = std::min(prompt, tokens_in(usage["cachedContentTokenCount"]));
  return {prompt - cached + tokens_in(usage["toolUsePromptTokenCount"]),
          tokens_in(usage["candidatesTokenCount"]) + tokens_in(usage["thoughtsTokenCount"]),
          cached};
}

std::string gemini_error(unsigned status, const Error& error) {
  const char* name = status == 401   ? "UNAUTHENTICATED"
                     : status == 402 ? "FAILED_PRECONDITION"
                     : status == 403 ? "PERMISSION_DENIED"
                     : status == 404 ? "NOT_FOUND"
                     : status == 429 ? "RESOURCE_EXHAUSTED"
                     : status >= 500 ? "UNAVAILABLE"
                                     : "INVALID_ARGUMENT";
  JsonObject inner;
  inner.add("code", status).add("message", error.message()).add("status", name);
  return JsonObject{}.add("error", inner).take();
}

} // namespace

const Format& gemini_format() {
  using enum ReplyPart::Role;
  static const Format format{
      .default_url = "https://generativelanguage.googleapis.com",
      .base_path = "",
      .route = gemini_route,
      .routes = "/v1beta/models/MODEL:generateContent, :streamGenerateContent and :countTokens",
      .queries = {"alt=sse", "alt=json"},
      .key_headers = {"x-goog-api-key"},
      .headers = {"x-goog-api-client"},
      .inspect = inspect_gemini,
      .inspect_tool = inspect_gemini_tool,
      .inert_keys = {"args", "response", "partMetadata", "part_metadata"},
      .record_types = {},
      .reply_parts = {{"candidates/content/parts/text", text},
                      {"candidates/content/parts/functionCall", text},
                      {"usageMetadata", usage},
                      {"candidates/finishReason", finish},
                      {"error", error}},
      .read_usage = gemini_usage,
      .error_body = gemini_error,
  };
  return format;
}

} // namespace roomhost::provider
