#pragma once

#include <roomhost/messages/provider/format.hpp>

// What OpenAI's two formats share.

namespace roomhost::provider {

inline constexpr std::string_view openai_url = "https://api.openai.com/v1";

Usage openai_usage(JsonView usage, const Usage& before);
std::string openai_error(unsigned status, const Error& error);

} // namespace roomhost::provider
