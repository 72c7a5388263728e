#include <roomhost/config/spelling.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::config {
namespace {

/// Case and word separators are the commonest slips, so they cost nothing.
std::string letters_of(std::string_view key) {
  auto letters = to_lower(key);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return letters;
}

/// Whether `slips` added, dropped, changed or swapped letters can turn `a` into `b`.
bool within_slips(std::string_view a, std::string_view b, std::size_t slips) {
  while (!a.empty() && !b.empty() && a[0] == b[0]) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty())
    return a.size() + b.size() <= slips;
  if (slips-- == 0)
    return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within_slips(a.substr(1), b, slips) || within_slips(a, b.substr(1), slips) ||
         within_slips(a.substr(1), b.substr(1), slips) ||
         (swapped && within_slips(a.substr(2), b.substr(2), slips));
}

} // namespace

std::optional<std::string_view> nearest_key(std::string_view key, const Keys& keys) {
  const auto written = letters_of(key);
  std::optional<std::string_view> nearest;
  std::size_t fewest = 3;
  for (const auto known : keys) {
    const std::size_t tolerated = known.size() < 8 ? 1 : 2;
    if (written.size() > known.size() + tolerated)
      continue;
    const auto letters = letters_of(known);
    for (std::size_t slips = 0; slips <= tolerated && slips < fewest; ++slips)
      if (within_slips(written, letters, slips)) {
        nearest = known;
        fewest = slips;
      }
  }
  return nearest;
}

} // namespace roomhost::config
