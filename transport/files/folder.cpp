#include <roomhost/transport/files/folder.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <random>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace roomhost {
namespace {

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
/// Each level of a deletion holds descriptors and stack, so a deeper folder is first moved up.
constexpr int deepest_erased_folder = 16;

} // namespace

Error storage_error(std::string_view verb, const std::filesystem::path& path, int error) {
  return {Errc::storage_failed,
          fmt::format("cannot {} {}: {}", verb, printable(path.native()), system_message(error)),
          is_shortage(error)};
}

Result<void> write_all(const Descriptor& file, std::string_view bytes,
                       const std::filesystem::path& path) {
  while (!bytes.empty()) {
    const auto written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0)
      return storage_error("write", path, errno);
    bytes.remove_prefix(written);
  }
  return {};
}

Result<Folder> Folder::open(const std::filesystem::path& path) {
  Descriptor folder{::open(path.c_str(), folder_flags)};
  if (!folder)
    return storage_error("open", path, errno);
  return Folder{std::move(folder), path};
}

Result<Folder> Folder::find(const std::filesystem::path& relative) const {
  return walk(relative, &Folder::find_child);
}

Result<Folder> Folder::make(const std::filesystem::path& relative) const {
  return walk(relative, &Folder::make_child);
}

Result<Folder> Folder::walk(const std::filesystem::path& relative, Step step) const {
  auto folder = find_child(".");
  for (const auto& name : relative)
    if (folder && !name.empty())
      folder = ((*folder).*step)(name);
  return folder;
}

Result<Folder> Folder::find_child(const std::string& name) const {
  auto path = name == "." ? path_ : path_ / name;
  Descriptor child{openat(descriptor(), name.c_str(), folder_flags | O_NOFOLLOW)};
  if (child)
    return Folder{std::move(child), std::move(path)};
  const int cause = errno;
  auto error = storage_error("open", path, cause);
  if (cause == ENOENT || cause == ENOTDIR)
    error.code = Errc::not_found;
  return error;
}

Result<Folder> Folder::make_child(const std::string& name) const {
  // Without AT_REMOVEDIR this takes anything but a folder.
  unlinkat(descriptor(), name.c_str(), 0);
  if (mkdirat(descriptor(), name.c_str(), S_IRWXU) != 0 &&
      (errno != EEXIST || !restrict_to_owner(name))) {
    const int cause = errno;
    return storage_error("create", path_ / name, cause);
  }
  auto child = find_child(name);
  if (!child)
    child.error().code = Errc::storage_failed;
  return child;
}

bool Folder::restrict_to_owner(const std::string& name) const {
  return fchmodat(descriptor(), name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0;
}

Result<void> Folder::write(const std::string& name, std::string_view content) const {
  if (auto erased = erase(name); !erased)
    return erased;
  const auto path = path_ / name;
  const Descriptor file{openat(descriptor(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               S_IRUSR | S_IWUSR)};
  if (!file)
    return storage_error("create", path, errno);
  return write_all(file, content, path);
}

Result<void> Folder::replace(const std::string& name, std::string_view content) const {
  const auto draft = name + ".new";
  if (auto written = write(draft, content); !written)
    return written;
  const Descriptor file{
      openat(descriptor(), draft.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  const auto move = [&] {
    return renameat(descriptor(), draft.c_str(), descriptor(), name.c_str()) == 0;
  };
  if (file && fdatasync(file.get()) == 0 &&
      (move() || (errno == EISDIR && erase(name) && move())) && fsync(descriptor()) == 0)
    return {};
  const int cause = errno;
  return storage_error("write", path_ / name, cause);
}

bool Folder::has(const std::string& name) const {
  struct stat status {};
  return fstatat(descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

Result<void> Folder::list(const std::function<bool(const char*)>& each) const {
  Descriptor copy{openat(descriptor(), ".", folder_flags)};
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{copy ? fdopendir(copy.get()) : nullptr,
                                                    closedir};
  if (!listing)
    return storage_error("list", path_, errno);
  copy.release();
  for (;;) {
    errno = 0;
    const auto* entry = readdir(listing.get());
    if (entry == nullptr)
      return errno == 0 || errno == ENOENT ? Result<void>{} : storage_error("list", path_, errno);
    if (const std::string_view name = entry->d_name;
        name != "." && name != ".." && !each(entry->d_name))
      return {};
  }
}

Result<std::vector<std::string>> Folder::names() const {
  std::vector<std::string> all;
  const auto listed = list([&](const char* name) {
    all.emplace_back(name);
    return true;
  });
  if (!listed)
    return listed.error();
  std::sort(all.begin(), all.end());
  return all;
}

Result<void> Folder::move_into(const Folder& other, const std::string& name) const {
  std::random_device random;
  const auto new_name = fmt::format("{:08x}{:08x}", random(), random());
  // Moving a folder writes to it.
  restrict_to_owner(name);
  if (renameat(descriptor(), name.c_str(), other.descriptor(), new_name.c_str()) != 0)
    return storage_error("move", path_ / name, errno);
  return {};
}

struct Folder::Deletion {
  const GoOn& go_on;
  /// The folder that is being deleted.
  const Folder* top = nullptr;
  /// Whether `top` has gained a folder that lay too deep.
  bool moved_up = false;
  bool stopped = false;
};

Result<void> Folder::erase(const std::string& name, const GoOn& go_on) const {
  Deletion deletion{go_on};
  return erase(name, deletion, 0);
}

Result<void> Folder::erase(const std::string& name, Deletion& deletion, int depth) const {
  deletion.stopped = deletion.stopped || (deletion.go_on && !deletion.go_on());
  if (deletion.stopped)
    return storage_error("delete", path_ / name, ECANCELED);
  if (unlinkat(descriptor(), name.c_str(), 0) == 0 || errno == ENOENT)
    return {};
  if (const int cause = errno; cause != EISDIR)
    return storage_error("delete", path_ / name, cause);
  if (depth == deepest_erased_folder) {
    auto moved = move_into(*deletion.top, name);
    deletion.moved_up = deletion.moved_up || moved;
    return moved;
  }

  // Package caches make their folders read-only.
  restrict_to_owner(name);
  const auto child = find_child(name);
  if (!child)
    return child.error().code == Errc::not_found ? Result<void>{} : child.error();
  if (depth == 0)
    deletion.top = &*child;
  auto emptied = child->erase_content(deletion, depth + 1);
  while (depth == 0 && std::exchange(deletion.moved_up, false))
    emptied = child->erase_content(deletion, 1);
  if (!emptied || unlinkat(descriptor(), name.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT)
    return emptied;
  const int cause = errno;
  return storage_error("delete", path_ / name, cause);
}

Result<void> Folder::erase_content(Deletion& deletion, int depth) const {
  Result<void> outcome;
  const auto listed = list([&](const char* name) {
    if (auto erased = erase(name, deletion, depth); !erased && outcome)
      outcome = std::move(erased);
    return !deletion.stopped;
  });
  return outcome ? listed : outcome;
}

} // namespace roomhost
