#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/limits.hpp>
#include <roomhost/messages/relay.hpp>

#include <array>
#include <set>

namespace roomhost {

/// What a server lists beside its tools.
enum class ListKind { prompts, resources, templates };

inline constexpr std::array list_kinds{ListKind::prompts, ListKind::resources, ListKind::templates};

/// How MCP spells one kind of list.
struct ListTerms {
  Method method;
  /// The result's member that holds the items.
  std::string_view items;
  /// The member that tells an item from the others.
  std::string_view key;
};

const ListTerms& terms_of(ListKind kind);

/// Follows one server's list through its pages.
class ItemPages {
public:
  ItemPages(ListKind kind, const Limits& limits) : terms_{terms_of(kind)}, limits_{limits} {}

  /// Of the request for the next page.
  Json params() const;

  /// Takes the server's answer, and says whether the list has ended.
  Result<bool> add(const Result<Json>& page);

  /// An array, in which each item has a key of its own.
  Json take() { return items_.json(); }

private:
  Result<bool> follow(JsonView cursor, bool grew);

  const ListTerms& terms_;
  const Limits& limits_;
  JsonArray items_;
  std::set<std::string> keys_;
  std::optional<std::string> cursor_;
  std::set<std::string> cursors_;
  std::size_t bytes_ = 0;
  std::size_t barren_pages_ = 0;
};

} // namespace roomhost
