#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/provider/inspection.hpp>

namespace roomhost::provider {
namespace {

std::optional<Route> anthropic_route(std::string_view path) {
  if (path == "/v1/messages" || path == "/v1/messages/count_tokens")
    return Route{.free = path != "/v1/messages"};
  return std::nullopt;
}

void inspect_anthropic(Inspection& inspection, const Fields& body) {
  inspection.conversation(body["system"]);
  inspection.conversation(body["messages"]);
  if (!body["container"].missing())
    inspection.provider_tool("code_execution");
}

void inspect_anthropic_tool(Inspection& inspection, const Fields& tool) {
  static const Names run_by_client{"custom",   "bash", "text_editor",      "memory",
                                   "computer", "wait", "computer_toolset", "browser_toolset"};
  if (tool["type"].equals("mcp_toolset"))
    inspection.provider_tool("mcp", "mcp_toolset");
  else
    inspection.typed_tool(tool, run_by_client);
}

Usage anthropic_counts(JsonView usage) {
  return {tokens_in(usage["input_tokens"]), tokens_in(usage["output_tokens"]),
          tokens_in(usage["cache_read_input_tokens"]),
          tokens_in(usage["cache_creation_input_tokens"])};
}

Usage anthropic_usage(JsonView usage, const Usage& before) {
  auto counts = anthropic_counts(usage);
  // A later event may leave out what has not changed, or give it as zero.
  const bool only_output = counts.tokens() == counts.output;
  if (only_output || usage["input_tokens"].missing())
    counts.input = before.input;
  if (only_output || usage["cache_read_input_tokens"].missing())
    counts.cache_read = before.cache_read;
  if (only_output || usage["cache_creation_input_tokens"].missing())
    counts.cache_write = before.cache_write;
  // Only these include compaction, advisors and attempts that were declined.
  Usage all;
  for (const auto& iteration : usage["iterations"].elements())
    all += anthropic_counts(iteration);
  return all.tokens() > counts.tokens() ? all : counts;
}

std::string anthropic_error(unsigned status, const Error& error) {
  const char* type = status == 401   ? "authentication_error"
                     : status == 402 ? "billing_error"
                     : status == 403 ? "permission_error"
                     : status == 404 ? "not_found_error"
                     : status == 413 ? "request_too_large"
                     : status == 429 ? "rate_limit_error"
                     : status >= 500 ? "api_error"
                                     : "invalid_request_error";
  const auto inner = JsonObject{}.add("type", type).add("message", error.message());
  return JsonObject{}.add("type", "error").add("error", inner).take();
}

} // namespace

const Format& anthropic_format() {
  using enum ReplyPart::Role;
  static const Format format{
      .default_url = "https://api.anthropic.com",
      .base_path = "",
      .route = anthropic_route,
      .routes = "/v1/messages and /v1/messages/count_tokens",
      .queries = {"beta=true"},
      // Its SDK has used each, and a server that imitates it may know only one.
      .key_headers = {"x-api-key", "authorization"},
      .headers = {"anthropic-version", "anthropic-beta"},
      .inspect = inspect_anthropic,
      .inspect_tool = inspect_anthropic_tool,
      .inert_keys = {"input", "citations", "tabs", "state_changes"},
      .record_types = {"web_search_result", "web_fetch_result"},
      .reply_parts = {{"delta/text", text},
                      {"delta/thinking", text},
                      {"delta/partial_json", text},
                      {"delta/content", text},
                      {"content", text},
                      {"message/usage", usage},
                      {"usage", usage},
                      {"delta/stop_reason", finish},
                      {"error", error}},
      .read_usage = anthropic_usage,
      .error_body = anthropic_error,
  };
  return format;
}

} // namespace roomhost::provider
