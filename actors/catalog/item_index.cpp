#include <roomhost/actors/catalog/item_index.hpp>

#include <roomhost/messages/json/edit.hpp>

namespace roomhost {
namespace {

/// Past this the oldest links are forgotten.
constexpr std::size_t most_link_bytes = 512 * kib;
/// Names that have gone stay taken, until there are this many times the limit of a list.
constexpr std::size_t names_per_allowed_prompt = 4;

/// How much of the URI the template spells out, if it fits. An expression stands for any text.
std::optional<std::size_t> template_fit(std::string_view pattern, std::string_view uri) {
  std::size_t spelt = 0;
  for (bool first = true;; first = false) {
    const auto literal = pattern.substr(0, pattern.find('{'));
    const auto close = pattern.find('}', literal.size());
    spelt += literal.size();
    if (close == std::string_view::npos)
      return (first ? uri == pattern : uri.ends_with(pattern)) ? std::optional{spelt}
                                                               : std::nullopt;
    if (first && !uri.starts_with(literal))
      return std::nullopt;
    const auto found = uri.find(literal);
    if (found == std::string_view::npos)
      return std::nullopt;
    uri.remove_prefix(found + literal.size());
    pattern.remove_prefix(close + 1);
  }
}

} // namespace

ItemIndex::ItemIndex(const Snapshot& snapshot, const Limits& limits)
    : snapshot_{snapshot}, limits_{limits}, prompt_names_{limits.tool_name_bytes} {
  for (auto& shelf : shelves_)
    shelf.by_server.resize(snapshot.servers.size());
}

void ItemIndex::replace(ListKind kind, std::size_t server, Json items) {
  auto& shelf = shelves_.at(static_cast<std::size_t>(kind));
  if (shelf.by_server[server].text() == items.text())
    return;
  shelf.by_server[server] = std::move(items);
  shelf.indexed = false;
}

const ItemIndex::Shelf& ItemIndex::indexed(ListKind kind) {
  auto& shelf = shelves_.at(static_cast<std::size_t>(kind));
  if (std::exchange(shelf.indexed, true))
    return shelf;
  shelf.items.clear();
  shelf.homes.clear();
  if (kind == ListKind::prompts &&
      prompt_names_.size() > limits_.listed_items * names_per_allowed_prompt)
    prompt_names_ = NameTable{limits_.tool_name_bytes};
  for (std::size_t server = 0; server < shelf.by_server.size(); ++server) {
    for (const auto& definition : shelf.by_server[server].elements()) {
      auto key = definition[terms_of(kind).key].string();
      Home home{server};
      if (kind == ListKind::prompts) {
        home.name = std::move(key);
        key = prompt_name(server, home.name);
      }
      if (!key.empty() && shelf.homes.emplace(key, std::move(home)).second)
        shelf.items.push_back({server, definition, std::move(key)});
    }
  }
  return shelf;
}

/// Empty if another prompt has taken both its name and the name with a digest.
std::string ItemIndex::prompt_name(std::size_t server, const std::string& own) {
  const auto& owner = snapshot_.servers[server];
  auto name = prompt_names_.assign(owner.spec.name, own, wanted_endpoint_name(owner, own));
  return name ? std::move(*name) : std::string{};
}

Result<Json> ItemIndex::merged(ListKind kind) {
  const auto& shelf = indexed(kind);
  if (shelf.items.size() > limits_.listed_items)
    return over_limit(Errc::limit_exceeded, "the room's servers list too many items", limits_,
                      &Limits::listed_items);
  JsonArray items;
  std::size_t bytes = 0;
  for (const auto& item : shelf.items) {
    bytes += item.definition.text().size();
    if (bytes > limits_.result_bytes)
      return over_limit(Errc::limit_exceeded, "the room's list is too large", limits_,
                        &Limits::result_bytes);
    if (kind != ListKind::prompts) {
      items.add(item.definition);
      continue;
    }
    std::string name;
    append_json(name, std::string_view{item.key});
    items.add(with_member(item.definition, "name", JsonView{name}));
  }
  return JsonObject{}.add(terms_of(kind).items, items).json();
}

const ItemIndex::Home* ItemIndex::prompt(const std::string& name) {
  const auto& homes = indexed(ListKind::prompts).homes;
  const auto found = homes.find(name);
  return found == homes.end() ? nullptr : &found->second;
}

std::optional<std::size_t> ItemIndex::server_of(const std::string& uri) {
  const auto& listed = indexed(ListKind::resources).homes;
  if (const auto found = listed.find(uri); found != listed.end())
    return found->second.server;

  std::optional<std::size_t> server;
  std::optional<std::size_t> closest;
  for (const auto& item : indexed(ListKind::templates).items) {
    if (const auto fit = template_fit(item.key, uri); fit > closest) {
      closest = fit;
      server = item.server;
    }
  }
  const auto link = links_.find(uri);
  return server || link == links_.end() ? server : link->second;
}

void ItemIndex::note_links(std::size_t server, JsonView result) {
  auto blocks = result["content"].elements();
  for (const auto& message : result["messages"].elements())
    blocks.push_back(message["content"]);
  for (const auto& block : blocks) {
    if (block["type"].equals("resource_link"))
      remember_link(server, block["uri"].string());
    else if (block["type"].equals("resource"))
      remember_link(server, block["resource"]["uri"].string());
  }
  for (const auto& part : result["contents"].elements())
    remember_link(server, part["uri"].string());
}

void ItemIndex::remember_link(std::size_t server, std::string uri) {
  if (uri.empty() || uri.size() > most_uri_bytes || !links_.emplace(uri, server).second)
    return;
  link_bytes_ += links_by_age_.emplace_back(std::move(uri)).size();
  while (link_bytes_ > most_link_bytes || links_.size() > limits_.listed_items) {
    link_bytes_ -= links_by_age_.front().size();
    links_.erase(links_by_age_.front());
    links_by_age_.pop_front();
  }
}

} // namespace roomhost
