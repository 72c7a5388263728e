#include <roomhost/workspace/checkpoints/checkpoint.hpp>

#include <roomhost/messages/http_url.hpp>
#include <roomhost/workspace/entries.hpp>

namespace roomhost::checkpoint {
namespace {

struct Part {
  std::string_view name;
  mode_t mode;
  ObjectId Checkpoint::*member;
};

constexpr auto checkpoint_parts = std::to_array<Part>({
    {"conversation", S_IFDIR, &Checkpoint::conversation},
    {"files", S_IFDIR, &Checkpoint::files},
    {"ignore-files", S_IFDIR, &Checkpoint::ignore_files},
    {"left-out", GIT_FILEMODE_BLOB, &Checkpoint::left_out},
});

} // namespace

Checkpoint Checkpoint::read(const ObjectStore& store, const ObjectId& id) {
  Checkpoint checkpoint;
  if (!id)
    return checkpoint;
  const auto tree = store.read(id);
  for (const auto& entry : entries_of(tree.bytes()))
    for (const auto& part : checkpoint_parts)
      if (entry.name == part.name)
        checkpoint.*part.member = entry.node.id;
  return checkpoint;
}

ObjectId Checkpoint::write(ObjectStore& store) const {
  std::string tree;
  for (const auto& part : checkpoint_parts)
    add_entry(tree, {part.name, {part.mode, this->*part.member}});
  return store.add(GIT_OBJECT_TREE, tree);
}

Unrecorded::Unrecorded(const ObjectStore& store, const Checkpoint& checkpoint) {
  if (!checkpoint.files)
    return;
  const auto files = store.read(checkpoint.ignore_files);
  for (const auto& [path, node] : entries_of(files.bytes()))
    rules_.add(std::string{split_path(path).first}, store.read(node.id).bytes());
  for (auto& path : split_words(store.read(checkpoint.left_out).bytes(), {"\0", 1}))
    left_out_.insert(std::move(path));
}

bool Unrecorded::was_left_out(std::string_view path) const {
  for (auto slash = path.find('/'); slash != std::string_view::npos;
       slash = path.find('/', slash + 1))
    if (left_out_.contains(path.substr(0, slash)))
      return true;
  return left_out_.contains(path);
}

std::vector<Change> changes_between(const ObjectStore& store, const Checkpoint& before,
                                    const Checkpoint& after, const std::stop_token& stop) {
  auto changes = compare(store, before.files, after.files);
  std::optional<Unrecorded> unrecorded;
  std::erase_if(changes, [&](const Change& change) {
    if (change.after)
      return false;
    fail_if_stopped(stop);
    return (unrecorded ? *unrecorded : unrecorded.emplace(store, after))
        .has(change.path, change.before.is_folder());
  });
  return changes;
}

} // namespace roomhost::checkpoint
