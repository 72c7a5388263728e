#include <roomhost/messages/provider/openai.hpp>

#include <roomhost/messages/json/writer.hpp>

#include <algorithm>

namespace roomhost::provider {

Usage openai_usage(JsonView usage, const Usage& /*before*/) {
  const bool chat = usage["prompt_tokens"].present();
  const auto input = tokens_in(usage[chat ? "prompt_tokens" : "input_tokens"]);
  const auto output = tokens_in(usage[chat ? "completion_tokens" : "output_tokens"]);
  const auto details = usage[chat ? "prompt_tokens_details" : "input_tokens_details"];
  // The second is DeepSeek's name.
  const auto cached =
      std::max(tokens_in(details["cached_tokens"]), tokens_in(usage["prompt_cache_hit_tokens"]));
  const auto read = std::min(input, cached);
  const auto written = std::min(input - read, tokens_in(details["cache_write_tokens"]));
  // Some servers count reasoning only in the total.
  const auto total = std::max(input + output, tokens_in(usage["total_tokens"]));
  return {input - read - written, total - input, read, written};
}

std::string openai_error(unsigned status, const Error& error) {
  JsonObject inner;
  inner.add("message", error.message());
  inner.add("type", status >= 500 ? "server_error" : "invalid_request_error");
  inner.add("param", JsonView{"null"}).add("code", name_of(error.code));
  return JsonObject{}.add("error", inner).take();
}

} // namespace roomhost::provider
