#include <roomhost/workspace/checkpoints/tree.hpp>

#include <charconv>

namespace roomhost::checkpoint {
namespace {

constexpr int octal = 8;

class Comparison {
public:
  explicit Comparison(const ObjectStore& store) : store_{store} {}

  void add(const std::string& folder, const ObjectId& before, const ObjectId& after) {
    const auto old_tree = before ? std::optional{store_.read(before)} : std::nullopt;
    const auto new_tree = after ? std::optional{store_.read(after)} : std::nullopt;
    const auto olds = entries_of(old_tree ? old_tree->bytes() : "");
    const auto news = entries_of(new_tree ? new_tree->bytes() : "");
    for (auto old = olds.begin(), now = news.begin(); old != olds.end() || now != news.end();) {
      const auto name =
          now == news.end() || (old != olds.end() && old->name < now->name) ? old->name : now->name;
      const auto was = old != olds.end() && old->name == name ? old++->node : Node{};
      const auto is = now != news.end() && now->name == name ? now++->node : Node{};
      if (was != is)
        add({folder + std::string{name}, was, is});
    }
  }

  std::vector<Change> changes;

private:
  void add(const Change& change) {
    const auto& [path, was, is] = change;
    if (!was.is_folder() || !is.is_folder())
      changes.push_back(change);
    if (was.is_folder() || is.is_folder())
      add(path + '/', was.is_folder() ? was.id : ObjectId{}, is.is_folder() ? is.id : ObjectId{});
  }

  const ObjectStore& store_;
};

} // namespace

void add_entry(std::string& tree, const TreeEntry& entry) {
  std::array<char, 12> mode{};
  tree.append(mode.data(), std::to_chars(mode.begin(), mode.end(), entry.node.mode, octal).ptr);
  tree.append(1, ' ').append(entry.name).append(1, '\0').append(entry.node.id.raw());
}

std::vector<TreeEntry> entries_of(std::string_view tree) {
  std::vector<TreeEntry> entries;
  while (!tree.empty()) {
    auto& [name, node] = entries.emplace_back();
    const std::size_t space =
        std::from_chars(tree.begin(), tree.end(), node.mode, octal).ptr - tree.begin();
    const auto end = tree.find('\0');
    if (end == std::string_view::npos || space >= end || tree.size() - end <= GIT_OID_RAWSZ)
      throw_error({Errc::storage_failed, "a checkpoint is damaged"});
    name = tree.substr(space + 1, end - space - 1);
    std::memcpy(node.id.bytes.data(), &tree[end + 1], GIT_OID_RAWSZ);
    tree.remove_prefix(end + 1 + GIT_OID_RAWSZ);
  }
  return entries;
}

std::vector<Change> compare(const ObjectStore& store, const ObjectId& before,
                            const ObjectId& after) {
  Comparison comparison{store};
  if (before != after)
    comparison.add("", before, after);
  return std::move(comparison.changes);
}

void mark(const ObjectStore& store, const ObjectId& tree, ObjectIds& live,
          const std::stop_token& stop) {
  if (!tree || !live.insert(tree).second)
    return;
  fail_if_stopped(stop);
  const auto object = store.read(tree);
  for (const auto& [name, node] : entries_of(object.bytes()))
    if (node.is_folder())
      mark(store, node.id, live, stop);
    else
      live.insert(node.id);
}

} // namespace roomhost::checkpoint
