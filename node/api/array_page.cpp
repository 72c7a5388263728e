#include <roomhost/node/api/array_page.hpp>

#include <fmt/core.h>

namespace roomhost::serve {

Result<std::uint64_t> numeric_cursor(const Request& request) {
  const auto given = request.query.find("cursor");
  if (const auto cursor = given == request.query.end() ? 0 : whole_number(given->second))
    return *cursor;
  return bad_request("cursor must be the next of an earlier page");
}

Result<ArrayPage> ArrayPage::asked_by(const Request& request) {
  ArrayPage page;
  if (!request.query.contains("limit") && !request.query.contains("cursor"))
    return page;
  const auto limit = request.limit(100, 1000);
  const auto cursor = limit ? numeric_cursor(request) : limit.error();
  if (!cursor)
    return cursor.error();
  page.first_ = *cursor;
  page.limit_.emplace(*limit);
  return page;
}

/// The elements of a page lie side by side in the array's text, and are sent from there.
void ArrayPage::send(httpd::Exchange& http, std::string_view name, Json array) const {
  struct Kept {
    Json array;
    std::string suffix = "],\"next\":null}\n";
  };
  const auto kept = std::make_shared<Kept>(Kept{std::move(array)});
  const auto elements = kept->array.elements();
  auto limit = limit_.value_or(PageLimit{PageLimit::unlimited, PageLimit::unlimited});
  auto end = first_;
  while (end < elements.size() && limit.take(elements[end].text().size()))
    ++end;
  if (end < elements.size())
    kept->suffix = fmt::format("],\"next\":\"{}\"}}\n", end);
  const auto shown = end == first_ ? std::string_view{}
                                   : std::string_view{elements[first_].text().begin(),
                                                      elements[end - 1].text().end()};
  http.respond(200, "application/json",
               {fmt::format("{{\"{}\":[", name), shown, kept->suffix, kept});
}

} // namespace roomhost::serve
