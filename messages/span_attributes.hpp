#pragma once

#include <roomhost/messages/tracer.hpp>

namespace roomhost {

/// Adds nothing for empty text. It is written in place, since a call has some twenty of these.
inline void add_text(Span& span, std::string_view key, std::string_view text) {
  if (text.empty())
    return;
  auto& attribute = span.attributes.emplace_back();
  attribute.key = key;
  std::get<std::string>(attribute.value).append(text);
}

inline void add_number(Span& span, std::string_view key, std::uint64_t number) {
  span.attributes.push_back({key, static_cast<std::int64_t>(number)});
}

} // namespace roomhost
