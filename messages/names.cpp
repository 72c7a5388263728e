#include <roomhost/messages/names.hpp>

#include <roomhost/messages/text.hpp>

namespace roomhost {

std::string safe_name(std::string_view text, std::string_view fallback) {
  std::string safe;
  for (const char c : to_lower(text)) {
    if (is_alphanumeric(c))
      safe += c;
    else if (!safe.empty() && safe.back() != '_')
      safe += '_';
  }
  if (safe.ends_with('_'))
    safe.pop_back();
  return safe.empty() ? std::string{fallback} : safe;
}

std::string name_digest(std::string_view text) {
  return sha256_hex(text).substr(0, 12);
}

} // namespace roomhost
