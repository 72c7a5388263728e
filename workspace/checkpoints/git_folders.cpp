#include <roomhost/workspace/checkpoints/git_folders.hpp>

#include <roomhost/messages/http_url.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/workspace/checkpoints/scan.hpp>
#include <roomhost/workspace/place.hpp>

#include <fmt/core.h>

#include <algorithm>

// gitrepository-layout(5) has the files by which a repository can point elsewhere.

namespace roomhost::checkpoint {
namespace {

constexpr std::size_t most_pointer_bytes = 1 * mib;

[[noreturn]] void refuse_pointer(std::string_view file) {
  throw_error(
      {Errc::unsupported,
       fmt::format("the room cannot be forked: {} points elsewhere, and a copy would share that",
                   in_quotes(file))});
}

class GitCopy {
public:
  GitCopy(std::filesystem::path parent, const Limits& limits, const std::stop_token& stop)
      : parent_{std::move(parent)}, limits_{limits}, stop_{stop} {}

  /// `path` is that of the two folders.
  void copy(const Folder& from, const Folder& to, const std::string& path, const std::string& name,
            std::size_t depth = 0) {
    fail_if_stopped(stop_);
    const auto status = stat_of(from, name);
    const auto mode = status ? status->st_mode : 0;
    bytes_ += S_ISREG(mode) ? status->st_size : 0;
    if (bytes_ > limits_.upload_bytes || depth > deepest_folder)
      throw_error(over_limit(Errc::limit_exceeded, "the .git is too large or too deep to copy",
                             limits_, &Limits::upload_bytes));
    if (const auto folder = S_ISDIR(mode) ? if_found(from.find_child(name)) : std::nullopt) {
      copy_folder(*folder, ensure_folder(to, name), path + name + '/', depth + 1);
      folders_.insert(stat_of(to, name).value().st_ino);
    } else if (const auto target = S_ISLNK(mode) ? link_target(from, name) : std::nullopt) {
      // These are read only where they are themselves.
      if (is_among(name, {git_name, "commondir", "config", "config.worktree", "objects", "info",
                          "alternates"}))
        refuse_pointer(path + name);
      create_link(to, name, *target);
      pointers_.push_back({path + name, path, *target});
    } else if (const auto file = S_ISREG(mode) ? open_plain_file(from, name) : Descriptor{}) {
      copy_bytes(file, create_file(to, name, mode | S_IRUSR), status->st_size);
      if (name == git_name)
        read_pointers(to, path, name, path, "gitdir: ");
    } else if (S_ISREG(mode) && from.has(name)) {
      throw_error(storage_error("read", from.path() / name, EACCES));
    }
  }

  void check_pointers(const Folder& fork) const {
    for (const auto& [file, base, target, names_repository] : pointers_) {
      const bool relative = !target.starts_with('/') && !target.starts_with('~') &&
                            !target.starts_with('%') && !target.starts_with('"');
      const auto names = split_words(base + target, "/");
      const auto place = result_of([&] { return locate(fork, names, LastLink::follow); });
      // A repository among the recorded files has not been looked into.
      if (!relative || !place || (names_repository && place->status() && !is_copied(*place)))
        refuse_pointer(file);
    }
  }

private:
  struct Pointer {
    std::string file;
    /// The folder that the target starts from.
    std::string base;
    std::string target;
    bool names_repository = false;
  };

  bool is_copied(const Place& place) const { return folders_.contains(place.status()->st_ino); }

  void copy_folder(const Folder& from, const Folder& to, const std::string& path,
                   std::size_t depth) {
    auto names = value_of(from.names());
    const bool is_repository = from.has("HEAD") && (from.has("objects") || from.has("commondir"));
    // Locks are those of a git that is running in the parent, and its other worktrees stay its own.
    std::erase_if(names, [&](const std::string& name) {
      return name.ends_with(".lock") || (is_repository && name == "worktrees");
    });
    // git writes objects before it names them, so in this order a copy has all that it names.
    std::stable_partition(names.begin(), names.end(),
                          [](const auto& name) { return name != "objects"; });
    for (const auto& name : names)
      copy(from, to, path, name, depth);
    if (!is_repository)
      return;
    read_pointers(to, path, "commondir", path);
    if (const auto info = if_found(to.find("objects/info")))
      read_pointers(*info, path + "objects/info/", "alternates", path + "objects/");
    for (const auto* name : {"config", "config.worktree"})
      read_config(to, path, name);
  }

  static std::string text_in(const Folder& folder, const std::string& path,
                             const std::string& name) {
    auto text = read_plain_file(folder, name, most_pointer_bytes).value_or("");
    if (text.size() > most_pointer_bytes)
      throw_error({Errc::limit_exceeded, in_quotes(path + name) + " is over 1 MiB"});
    return text;
  }

  void read_pointers(const Folder& folder, const std::string& path, const std::string& name,
                     const std::string& base, std::string_view prefix = {}) {
    for (const auto& line : split_words(text_in(folder, path, name), "\r\n"))
      if (line.starts_with(prefix) && !line.starts_with('#'))
        pointers_.push_back({path + name, base, line.substr(prefix.size()), true});
  }

  void read_config(const Folder& folder, const std::string& path, const std::string& name) {
    const auto text = to_lower(text_in(folder, path, name));
    if (text.empty())
      return;
    // libgit2 would read an included file, wherever that is.
    if (text.find("[include") != std::string::npos)
      refuse_pointer(path + name);
    const auto file =
        git_new(git_config_free, git_config_open_ondisk, (folder.path() / name).c_str());
    const auto config = git_new(git_config_free, git_config_snapshot, file.get());
    const char* value = nullptr;
    if (git_config_get_string(&value, config.get(), "core.worktree") == 0)
      pointers_.push_back({path + name, path, value});
    if (git_config_get_string(&value, config.get(), "core.hookspath") == 0 &&
        is_within(normal_path(value), parent_))
      refuse_pointer(path + name);
  }

  std::filesystem::path parent_;
  const Limits& limits_;
  const std::stop_token& stop_;
  std::size_t bytes_ = 0;
  std::vector<Pointer> pointers_;
  std::unordered_set<ino_t> folders_;
};

} // namespace

void copy_git_folders(const Folder& parent, const Folder& fork, const std::vector<Change>& changes,
                      const Limits& limits, const std::stop_token& stop) {
  GitCopy git{parent.path(), limits, stop};
  git.copy(parent, fork, "", git_name);
  for (const auto& [path, before, after] : changes) {
    if (!after.is_folder() || is_forbidden(parent, path))
      continue;
    if (const auto folder = if_found(parent.find(path)); folder && folder->has(git_name))
      git.copy(*folder, value_of(fork.find(path)), path + '/', git_name);
  }
  git.check_pointers(fork);
}

} // namespace roomhost::checkpoint
