#pragma once

#include <roomhost/actors/catalog/item_pages.hpp>
#include <roomhost/actors/catalog/naming.hpp>

#include <deque>
#include <unordered_map>

namespace roomhost {

/// Of a URI or a prompt's name in a request.
inline constexpr std::size_t most_uri_bytes = 8 * kib;

/// The prompts, resources and templates of one generation's servers, as they were last listed, and
/// which server each belongs to. A server is known by its place in the snapshot, and of two that
/// claim one URI the first has it.
class ItemIndex {
public:
  struct Home {
    std::size_t server;
    /// What the server calls a prompt.
    std::string name;
  };

  /// Both outlive it.
  ItemIndex(const Snapshot& snapshot, const Limits& limits);

  /// `items` is from `ItemPages`, or absent for none.
  void replace(ListKind kind, std::size_t server, Json items);
  /// Remembers the resources that a result of this server points to, since they may be in no list.
  void note_links(std::size_t server, JsonView result);

  /// MCP's result for the whole list.
  Result<Json> merged(ListKind kind);
  const Home* prompt(const std::string& name);
  /// By listed URI, then by the template that fits most closely, then by link.
  std::optional<std::size_t> server_of(const std::string& uri);

private:
  struct Item {
    std::size_t server;
    JsonView definition;
    /// As clients see it.
    std::string key;
  };

  struct Shelf {
    std::vector<Json> by_server;
    bool indexed = false;
    std::vector<Item> items;
    std::unordered_map<std::string, Home> homes;
  };

  const Shelf& indexed(ListKind kind);
  std::string prompt_name(std::size_t server, const std::string& own);
  void remember_link(std::size_t server, std::string uri);

  const Snapshot& snapshot_;
  const Limits& limits_;
  std::array<Shelf, list_kinds.size()> shelves_;
  NameTable prompt_names_;
  std::unordered_map<std::string, std::size_t> links_;
  std::deque<std::string> links_by_age_;
  std::size_t link_bytes_ = 0;
};

} // namespace roomhost
