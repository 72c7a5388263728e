#include <roomhost/messages/provider/format.hpp>

#include <algorithm>

namespace roomhost::provider {

const Format& format_of(ProviderApi api) {
  switch (api) {
  case ProviderApi::anthropic:
    return anthropic_format();
  case ProviderApi::openai_chat:
    return openai_chat_format();
  case ProviderApi::openai_responses:
    return openai_responses_format();
  case ProviderApi::gemini:
    break;
  }
  return gemini_format();
}

std::uint64_t tokens_in(JsonView count) {
  constexpr double most_tokens = 1e10;
  return static_cast<std::uint64_t>(std::clamp(count.number().value_or(0), 0.0, most_tokens));
}

unsigned status_for(const Error& error) {
  const auto status = http_status(error.code);
  const bool retried = status == 408 || status == 409 || status == 429 || status >= 500;
  return retried && !error.retryable ? 400 : status;
}

} // namespace roomhost::provider
