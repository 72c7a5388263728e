#include <roomhost/actors/catalog/item_pages.hpp>

#include <roomhost/messages/mcp/client_wire.hpp>

#include <fmt/core.h>

namespace roomhost {

const ListTerms& terms_of(ListKind kind) {
  static constexpr auto terms = std::to_array<ListTerms>({
      {Method::list_prompts, "prompts", "name"},
      {Method::list_resources, "resources", "uri"},
      {Method::list_resource_templates, "resourceTemplates", "uriTemplate"},
  });
  return terms.at(static_cast<std::size_t>(kind));
}

Json ItemPages::params() const {
  return JsonObject{}.add("cursor", cursor_).json();
}

Result<bool> ItemPages::add(const Result<Json>& page) {
  if (!page) {
    // Many servers have resources and no templates, and some send an empty cursor for "no more".
    const bool ended = cursor_ ? cursor_->empty() && !page.error().upstream.empty()
                               : mcp::method_is_unknown(page.error());
    return ended ? Result<bool>{true} : page.error();
  }
  const auto listed = (*page)[terms_.items];
  if (!listed.is_array())
    return Error{Errc::invalid_catalog, fmt::format("a page has no array \"{}\"", terms_.items)};
  const auto before = keys_.size();
  for (const auto& item : listed.elements()) {
    auto key = item[terms_.key].string();
    if (key.empty())
      return Error{Errc::invalid_catalog, fmt::format("an item has no \"{}\"", terms_.key)};
    if (!keys_.insert(std::move(key)).second)
      continue;
    if (keys_.size() > limits_.listed_items)
      return over_limit(Errc::invalid_catalog, "the list is too long", limits_,
                        &Limits::listed_items);
    items_.add(item);
    bytes_ += item.text().size();
  }
  return follow((*page)["nextCursor"], keys_.size() > before);
}

Result<bool> ItemPages::follow(JsonView cursor, bool grew) {
  bytes_ += cursor.text().size();
  if (bytes_ > limits_.result_bytes)
    return over_limit(Errc::invalid_catalog, "the list is too large", limits_,
                      &Limits::result_bytes);
  if (!cursor.is_string() || (!grew && cursor_ && cursor_->empty()))
    return true;
  if (!grew && ++barren_pages_ > limits_.tool_pages)
    return over_limit(Errc::invalid_catalog, "too many pages bring nothing new", limits_,
                      &Limits::tool_pages);
  cursor_ = cursor.string();
  if (!cursor_->empty() && !cursors_.insert(*cursor_).second)
    return Error{Errc::invalid_catalog, "a cursor came twice"};
  return false;
}

} // namespace roomhost
