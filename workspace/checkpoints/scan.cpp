#include <roomhost/workspace/checkpoints/scan.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::checkpoint {
namespace {

constexpr const char* ignore_name = ".gitignore";
constexpr std::size_t most_ignore_bytes = 4 * mib;

class Scan {
public:
  Scan(ObjectStore& store, StatCache& cache, const Limits& limits, const std::stop_token& stop)
      : store_{store}, cache_{cache}, limits_{limits}, stop_{stop} {}

  Checkpoint run(const Folder& workspace) {
    const auto files = scan(workspace, {});
    return {{},
            files,
            store_.add(GIT_OBJECT_TREE, ignore_files_),
            store_.add(GIT_OBJECT_BLOB, left_out_)};
  }

private:
  struct Level {
    /// Empty, or with a slash at its end.
    std::string path;
    std::uint64_t rules = 0;
    std::size_t depth = 0;
  };

  ObjectId scan(const Folder& folder, Level level) {
    const auto names = value_of(folder.names());
    if (std::binary_search(names.begin(), names.end(), ignore_name))
      read_rules(folder, level);
    const auto known = cache_.find(level.path);
    const auto known_entries = entries_of(known.tree);
    std::string tree;
    tree.reserve(known.tree.size());
    std::vector<std::uint64_t> stamps;
    auto next = known_entries.begin();
    for (const auto& name : names) {
      fail_if_stopped(stop_);
      const auto status = name == git_name ? std::nullopt : stat_of(folder, name);
      if (!status)
        continue;
      next = std::find_if(next, known_entries.end(),
                          [&](const auto& each) { return each.name >= name; });
      const bool is_folder = S_ISDIR(status->st_mode);
      const bool was_there =
          next != known_entries.end() && next->name == name && next->node.is_folder() == is_folder;
      if ((!was_there || known.rules != level.rules) &&
          rules_.ignores_entry(level.path + name, is_folder))
        continue;
      if (++entries_ > limits_.checkpoint_files)
        throw_error(over_limit(Errc::limit_exceeded, "the workspace has too many files", limits_,
                               &Limits::checkpoint_files));
      const auto stamp = is_folder ? 0 : cache_.lasting_stamp(*status);
      const bool unchanged =
          was_there && stamp != 0 && !too_large(*status) &&
          std::memcmp(&known.stamps[(next - known_entries.begin()) * sizeof stamp], &stamp,
                      sizeof stamp) == 0;
      if (const auto node = unchanged ? next->node : record(folder, name, *status, level)) {
        add_entry(tree, {name, node});
        stamps.push_back(stamp);
      }
    }
    const auto id = known.id && tree == known.tree ? known.id : store_.add(GIT_OBJECT_TREE, tree);
    cache_.add(level.path, {tree,
                            id,
                            level.rules,
                            {reinterpret_cast<const char*>(stamps.data()),
                             stamps.size() * sizeof(std::uint64_t)}});
    return id;
  }

  void read_rules(const Folder& folder, Level& level) {
    const auto status = stat_of(folder, ignore_name);
    const auto text = status && S_ISREG(status->st_mode)
                          ? read_plain_file(folder, ignore_name, most_ignore_bytes)
                          : std::nullopt;
    if (!text)
      return;
    const auto path = level.path + ignore_name;
    if (text->size() > most_ignore_bytes)
      throw_error({Errc::limit_exceeded,
                   fmt::format("{} is over {} MiB", in_quotes(path), most_ignore_bytes / mib)});
    const auto id = store_.add(GIT_OBJECT_BLOB, *text);
    add_entry(ignore_files_, {path, {GIT_FILEMODE_BLOB, id}});
    rules_.add(level.path, *text);
    level.rules =
        std::hash<std::string>{}(fmt::format("{} {} {}", level.rules, level.depth, id.hex()));
  }

  bool too_large(const FileStat& status) const {
    return S_ISREG(status.st_mode) &&
           static_cast<std::size_t>(status.st_size) > limits_.checkpoint_file_bytes;
  }

  /// Gives none for a pipe, a socket or a device, for what has gone, and for what is left out.
  Node record(const Folder& folder, const std::string& name, const FileStat& status,
              const Level& level) {
    if (S_ISLNK(status.st_mode)) {
      const auto target = link_target(folder, name);
      return target ? Node{S_IFLNK, store_.add(GIT_OBJECT_BLOB, *target)} : Node{};
    }
    if (S_ISDIR(status.st_mode)) {
      if (level.depth < deepest_folder && !is_forbidden(folder, name))
        if (const auto child = if_found(folder.find_child(name)))
          return {S_IFDIR, scan(*child, {level.path + name + '/', level.rules, level.depth + 1})};
    } else if (!S_ISREG(status.st_mode)) {
      return {};
    } else if (const auto bytes =
                   too_large(status) ? std::nullopt
                                     : read_plain_file(folder, name, limits_.checkpoint_file_bytes);
               bytes && bytes->size() <= limits_.checkpoint_file_bytes) {
      return {status.st_mode & (S_IFMT | ACCESSPERMS), store_.add(GIT_OBJECT_BLOB, *bytes)};
    }
    if (folder.has(name))
      left_out_.append(level.path).append(name).append(1, '\0');
    return {};
  }

  ObjectStore& store_;
  StatCache& cache_;
  const Limits& limits_;
  const std::stop_token& stop_;
  IgnoreRules rules_;
  std::string ignore_files_;
  std::string left_out_;
  std::size_t entries_ = 0;
};

} // namespace

Checkpoint scan_workspace(const Folder& workspace, ObjectStore& store, StatCache& cache,
                          const Limits& limits, const std::stop_token& stop) {
  return Scan{store, cache, limits, stop}.run(workspace);
}

} // namespace roomhost::checkpoint
