#include <roomhost/transport/sandbox/mounts.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/sandbox/program_files.hpp>

#include <fmt/core.h>

#include <map>

#include <unistd.h>

namespace roomhost {
namespace {

/// Works on real paths, with no link in them, so that no other name reaches what is hidden. Of two
/// mounts at one path the later one counts.
class MountPlan {
public:
  using Kind = Mount::Kind;
  using Path = std::filesystem::path;

  explicit MountPlan(const MountRequest& request)
      : request_{request}, state_{real_path(request.state_dir)} {}

  Result<std::vector<Mount>> make() {
    add_system();
    if (auto added = add_spec(); !added)
      return added.error();
    add_home();
    add_program();
    if (auto hidden = hide_state(); !hidden)
      return hidden.error();
    // It starts the program, and an agent starts its own servers through it.
    share(Kind::read_only, request_.guard);
    add_links();

    std::vector<Mount> ordered;
    ordered.reserve(mounts_.size());
    for (const auto& [path, mount] : mounts_)
      ordered.push_back(mount);
    return ordered;
  }

private:
  /// As far as it exists.
  static Path real_path(const Path& path) {
    std::error_code error;
    const auto real = std::filesystem::weakly_canonical(path, error);
    return normal_path(error ? path : real);
  }

  static bool is_present(const Path& path) { return access(path.c_str(), F_OK) == 0; }

  void add(Kind kind, const Path& real) { mounts_[real] = {kind, real}; }

  /// Mounts what `name` leads to, and remembers to make `name` lead there inside too.
  void share(Kind kind, const Path& name) {
    const auto real = real_path(name);
    add(kind, real);
    if (real != normal_path(name))
      aliases_[normal_path(name)] = real;
  }

  /// The kind of the innermost mount that holds `path`.
  std::optional<Kind> kind_at(Path path) const {
    for (;; path = path.parent_path()) {
      if (const auto found = mounts_.find(path); found != mounts_.end())
        return found->second.kind;
      if (!path.has_relative_path())
        return std::nullopt;
    }
  }

  bool is_shared(const Path& path) const {
    const auto kind = kind_at(path);
    return kind == Kind::read_only || kind == Kind::writable;
  }

  void add_system() {
    add(Kind::processes, "/proc");
    add(Kind::devices, "/dev");
    add(Kind::empty_folder, "/tmp");
    for (const auto* folder : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc"})
      if (is_present(folder))
        share(Kind::read_only, folder);
    hide_private_settings();

    // Many systems keep the name servers under /run, behind this link.
    std::error_code not_a_link;
    const auto servers = "/etc" / std::filesystem::read_symlink("/etc/resolv.conf", not_a_link);
    if (!request_.spec.restricts_network() && !not_a_link && is_present(servers))
      share(Kind::read_only, servers);
  }

  /// A sandbox has roomhost's user id, which may own keys and passwords in /etc.
  void hide_private_settings() {
    using std::filesystem::perms;
    std::error_code error;
    std::filesystem::recursive_directory_iterator entry{
        real_path("/etc"), std::filesystem::directory_options::skip_permission_denied, error};
    for (; entry != end(entry); entry.increment(error)) {
      const auto status =
          entry->is_symlink(error) ? std::filesystem::file_status{} : entry->symlink_status(error);
      if ((status.permissions() & perms::others_read) != perms::none)
        continue;
      add(is_directory(status) ? Kind::empty_folder : Kind::unreadable_file, entry->path());
      entry.disable_recursion_pending();
    }
  }

  Result<void> add_spec() {
    std::vector<Path> writable;
    if (!request_.workspace.empty())
      writable.push_back(request_.workspace);
    for (const auto& name : request_.spec.write)
      writable.push_back(normal_path(request_.workspace / name));

    for (const auto& name : request_.spec.read) {
      const auto path = normal_path(request_.workspace / name);
      if (auto checked = check(path, writable); !checked)
        return checked;
      if (!is_within(real_path(path), state_))
        share(Kind::read_only, path);
    }
    for (const auto& path : writable) {
      if (auto checked = check(path, writable); !checked)
        return checked;
      share(Kind::writable, path);
      writable_.push_back(real_path(path));
    }
    return {};
  }

  static Result<void> check(const Path& path, const std::vector<Path>& writable) {
    const auto refusal = [&](std::string_view problem) {
      return Error{Errc::invalid_config, fmt::format("its sandbox is given {}, which {}",
                                                     printable(path.native()), problem)};
    };
    if (!path.is_absolute() || path.native().find('\0') != std::string::npos || !is_present(path))
      return refusal("does not exist");
    for (const auto& folder : writable) {
      const auto real_folder = real_path(folder);
      for (auto above = path.parent_path(); above.has_relative_path(); above = above.parent_path())
        if (is_within(real_path(above), real_folder) && !is_within(real_path(path), real_folder))
          return refusal("is a link out of a folder that the sandbox can write to");
    }
    return {};
  }

  /// An empty one, unless it was given by name or lies in a folder that can be written.
  void add_home() {
    const auto home = real_path(request_.home);
    if (!request_.home.is_absolute() || !home.has_relative_path() || mounts_.contains(home))
      return;
    const auto kind = kind_at(home);
    std::error_code error;
    // A mount point cannot be made in a folder that is read-only.
    if (!kind || kind == Kind::empty_folder ||
        (kind == Kind::read_only && std::filesystem::is_directory(home, error)))
      share(Kind::empty_folder, request_.home);
  }

  Place place_of(const Path& real) const {
    if (std::ranges::any_of(writable_, [&](const Path& folder) { return is_within(real, folder); }))
      return Place::writable;
    if (!state_.empty() && is_within(real, state_))
      return Place::forbidden;
    if (is_shared(real))
      return Place::shown;
    const auto is_own = [&](const char* folder) { return is_within(real, folder); };
    return is_own("/etc") || is_own("/proc") || is_own("/dev") ? Place::forbidden : Place::hidden;
  }

  void add_program() {
    const auto files =
        program_files(request_.process, [this](const Path& real) { return place_of(real); });
    for (const auto& path : files.paths)
      if (!is_shared(path))
        add(Kind::read_only, path);
    aliases_.insert(files.links.begin(), files.links.end());
  }

  Result<void> hide_state() {
    if (state_.empty() || !is_shared(state_))
      return {};
    // If it were made later, it would appear inside.
    if (auto opened = open_state_folder(state_); !opened)
      return opened;
    add(Kind::empty_folder, state_);
    // A mount point cannot be renamed, so the folder cannot be moved out from under its cover.
    for (auto above = state_.parent_path(); above.has_relative_path(); above = above.parent_path())
      if (kind_at(above) == Kind::writable)
        add(Kind::writable, above);
    return {};
  }

  /// A link that lies in a shared folder is there already, and so is all below another link.
  void add_links() {
    for (const auto& [name, real] : aliases_)
      if (!mounts_.contains(name) && !is_shared(name) && kind_at(name) != Kind::link)
        mounts_[name] = {Kind::link, name, real};
  }

  const MountRequest& request_;
  Path state_;
  std::vector<Path> writable_;
  std::map<Path, Mount> mounts_;
  std::map<Path, Path> aliases_;
};

} // namespace

Result<std::vector<Mount>> plan_mounts(const MountRequest& request) {
  return MountPlan{request}.make();
}

} // namespace roomhost
