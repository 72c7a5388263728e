#include <roomhost/node/api/conditions.hpp>

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::serve {
namespace {

/// People leave the quotes out.
bool lists_tag(std::string_view header, std::string_view tag, bool weak_counts) {
  return !tag.empty() &&
         std::ranges::any_of(split_words(header, ", \t"), [&](std::string_view each) {
           each.remove_prefix(weak_counts && each.starts_with("W/") ? 2 : 0);
           return each == "*" || each == tag || each == tag.substr(1, tag.size() - 2);
         });
}

} // namespace

bool passes_if_match(std::string_view header, std::string_view tag) {
  return header.empty() || lists_tag(header, tag, false);
}

bool passes_if_none_match(std::string_view header, std::string_view tag) {
  return !lists_tag(header, tag, true);
}

Precondition precondition_of(const httpd::Exchange& http) {
  return [match = std::string{http.header("If-Match")},
          none = std::string{http.header("If-None-Match")}](std::string_view tag) {
    return passes_if_match(match, tag) && passes_if_none_match(none, tag);
  };
}

std::optional<ByteRange> range_of(const httpd::Exchange& http, const FileInfo& file) {
  constexpr std::string_view unit = "bytes=";
  const auto asked = to_lower(http.header("Range"));
  const auto version = http.header("If-Range");
  const auto dash = asked.find('-');
  if (!asked.starts_with(unit) || dash == std::string::npos ||
      (!version.empty() && version != file.tag))
    return std::nullopt;
  const auto from = trim(std::string_view{asked}.substr(unit.size(), dash - unit.size()));
  const auto to = trim(std::string_view{asked}.substr(dash + 1));
  const auto first = whole_number(from);
  const auto last = whole_number(to);
  if (from.empty() && last)
    return ByteRange{file.size - std::min(*last, file.size), std::min(*last, file.size)};
  if (!first || (!to.empty() && (!last || *last < *first)))
    return std::nullopt;
  if (*first >= file.size)
    return ByteRange{};
  return ByteRange{*first, std::min(last.value_or(file.size), file.size - 1) + 1 - *first};
}

} // namespace roomhost::serve
