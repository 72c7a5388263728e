#include <roomhost/messages/names.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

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

Result<std::string> NameTable::assign(const std::string& server, const std::string& tool,
                                      std::string wanted) {
  auto key = server + '\0' + tool;
  if (const auto known = given_.find(key); known != given_.end())
    return known->second;
  if (wanted.size() > max_bytes_ || taken_.contains(wanted))
    wanted = wanted.substr(0, max_bytes_ - 13) + '_' + name_digest(key);
  if (!taken_.insert(wanted).second)
    return Error{Errc::invalid_catalog, fmt::format("no free name is left for tool {} of server {}",
                                                    in_quotes(tool), in_quotes(server))};
  return given_[std::move(key)] = std::move(wanted);
}

} // namespace roomhost
