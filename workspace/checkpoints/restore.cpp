#include <roomhost/workspace/checkpoints/restore.hpp>

#include <fmt/core.h>

#include <fcntl.h>

namespace roomhost::checkpoint {
namespace {

/// Always the same, so that what a crash leaves is found again.
constexpr const char* restore_draft = ".roomhost-restore";

/// Keeps the folder of the last path open, since the next is most likely in it too.
class FolderCursor {
public:
  /// One that `writes` lifts a folder's write protection while it is there.
  FolderCursor(const Folder& root, bool writes) : root_{root}, writes_{writes} {}
  ~FolderCursor() { leave(); }

  /// Null if there is no such folder.
  const Folder* at(std::string_view path) {
    if (folder_ && path == path_)
      return &*folder_;
    leave();
    path_ = path;
    folder_ = if_found(root_.find(path));
    if (FileStat status{}; folder_ && writes_ && fstat(folder_->descriptor(), &status) == 0 &&
                           (status.st_mode & S_IWUSR) == 0 &&
                           fchmod(folder_->descriptor(), status.st_mode | S_IWUSR) == 0)
      protected_mode_ = status.st_mode;
    return folder_ ? &*folder_ : nullptr;
  }

  const Folder& existing(std::string_view path) {
    const auto* folder = at(path);
    if (folder == nullptr)
      throw_error({Errc::conflict, in_quotes(path) + " is no longer a folder"});
    return *folder;
  }

private:
  void leave() {
    if (const auto mode = std::exchange(protected_mode_, std::nullopt))
      fchmod(folder_->descriptor(), *mode);
  }

  const Folder& root_;
  bool writes_;
  std::string path_;
  std::optional<Folder> folder_;
  std::optional<mode_t> protected_mode_;
};

using Paths = std::unordered_set<std::string_view>;

[[noreturn]] void refuse_loss(std::string_view path) {
  throw_error(
      {Errc::conflict,
       fmt::format("{} is in no checkpoint, and the rewind would overwrite it: move it away first",
                   in_quotes(path))});
}

void check_all_goes(const Folder& parent, const std::string& path, const Paths& going) {
  if (!going.contains(path))
    refuse_loss(path);
  if (const auto folder = if_found(parent.find_child(split_path(path).second)))
    for (const auto& name : value_of(folder->names()))
      check_all_goes(*folder, fmt::format("{}/{}", path, name), going);
}

/// Whether an entry that was not recorded already is what it is to become.
bool is_as_wanted(const Folder& folder, const std::string& name, const FileStat& status,
                  const Node& wanted, const ObjectStore& store) {
  if ((status.st_mode & S_IFMT) != (wanted.mode & S_IFMT) || wanted.is_folder())
    return S_ISDIR(status.st_mode) && wanted.is_folder() && !is_forbidden(folder, name);
  const auto content = S_ISLNK(status.st_mode)
                           ? link_target(folder, name)
                           : read_plain_file(folder, name, store.size_of(wanted.id));
  return content && ObjectId::of(GIT_OBJECT_BLOB, *content) == wanted.id;
}

bool is_removal(const Change& change) {
  return change.before && !(change.before.is_leaf() && change.after.is_leaf());
}

void write_leaf(const Folder& folder, const std::string& name, const Node& node,
                const ObjectStore& store) {
  const auto content = store.read(node.id);
  if (S_ISLNK(node.mode))
    create_link(folder, name, std::string{content.bytes()});
  else if (!write_all(create_file(folder, name, node.mode), content.bytes(), {}))
    fail_to("write", folder, name);
}

/// A folder stays if it holds something that is not recorded.
void remove_entry(const Folder& folder, const std::string& name, const Node& node) {
  if (unlinkat(folder.descriptor(), name.c_str(), node.is_folder() ? AT_REMOVEDIR : 0) != 0 &&
      errno != ENOENT && errno != ENOTEMPTY && errno != ENOTDIR && errno != EISDIR &&
      errno != EBUSY)
    fail_to("delete", folder, name);
}

} // namespace

void check_nothing_is_lost(const Folder& workspace, const ObjectStore& store,
                           const std::vector<Change>& changes) {
  Paths going;
  for (const auto& change : changes)
    if (is_removal(change))
      going.insert(change.path);
  FolderCursor cursor{workspace, false};
  for (const auto& [path, before, after] : changes) {
    const auto [parent, name] = split_path(path);
    const auto* folder = after && !before.is_leaf() ? cursor.at(parent) : nullptr;
    const auto status = folder != nullptr ? stat_of(*folder, name) : std::nullopt;
    if (status && before)
      check_all_goes(*folder, path, going);
    else if (status && !is_as_wanted(*folder, name, *status, after, store))
      refuse_loss(path);
  }
}

void apply_changes(const Folder& workspace, const ObjectStore& store,
                   const std::vector<Change>& changes, const std::function<void()>& go_on) {
  FolderCursor cursor{workspace, true};
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    go_on();
    const auto [parent, name] = split_path(change->path);
    if (const auto* folder = is_removal(*change) ? cursor.at(parent) : nullptr)
      remove_entry(*folder, name, change->before);
  }
  for (const auto& change : changes) {
    if (!change.after)
      continue;
    go_on();
    const auto [parent, name] = split_path(change.path);
    const auto& folder = cursor.existing(parent);
    if (change.after.is_folder())
      ensure_folder(folder, name);
    else
      replace_entry(folder, name, restore_draft, [&](const std::string& draft) {
        unlinkat(folder.descriptor(), draft.c_str(), 0);
        write_leaf(folder, draft, change.after, store);
      });
  }
}

void fill_folder(const Folder& folder, const ObjectStore& store, const std::vector<Change>& changes,
                 const std::stop_token& stop) {
  FolderCursor cursor{folder, false};
  for (const auto& [path, before, after] : changes) {
    fail_if_stopped(stop);
    const auto [parent, name] = split_path(path);
    if (after.is_folder())
      ensure_folder(cursor.existing(parent), name);
    else
      write_leaf(cursor.existing(parent), name, after, store);
  }
}

} // namespace roomhost::checkpoint
