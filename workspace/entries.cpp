#include <roomhost/workspace/entries.hpp>

#include <roomhost/messages/text.hpp>

#include <array>
#include <climits>

#include <fcntl.h>
#include <sys/sendfile.h>

namespace roomhost {

std::optional<FileStat> stat_of(const Folder& folder, const std::string& name) {
  FileStat status{};
  if (fstatat(folder.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
    return status;
  if (errno != ENOENT)
    fail_to("inspect", folder, name);
  return std::nullopt;
}

FileStat stat_of(const Descriptor& file) {
  FileStat status{};
  if (fstat(file.get(), &status) != 0)
    throw_error(storage_error("inspect", "a file", errno));
  return status;
}

std::uint64_t stamp_of(const FileStat& status) {
  // No device: each machine has its own number for shared storage.
  const std::array<std::int64_t, 7> parts{static_cast<std::int64_t>(status.st_ino),
                                          status.st_size,
                                          status.st_mode,
                                          status.st_mtim.tv_sec,
                                          status.st_mtim.tv_nsec,
                                          status.st_ctim.tv_sec,
                                          status.st_ctim.tv_nsec};
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(parts.data()), sizeof parts});
}

bool is_forbidden(const Folder& from, const std::string& path) {
  return faccessat(from.descriptor(), path.c_str(), R_OK | X_OK, 0) != 0 && errno == EACCES;
}

Descriptor open_plain_file(const Folder& folder, const std::string& name) {
  Descriptor file{openat(folder.descriptor(), name.c_str(),
                         O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  if (!file && errno != ENOENT && errno != ELOOP && errno != EACCES && errno != ENXIO)
    fail_to("open", folder, name);
  return file && S_ISREG(stat_of(file).st_mode) ? std::move(file) : Descriptor{};
}

std::optional<std::string> link_target(const Folder& folder, const std::string& name) {
  std::array<char, PATH_MAX> target;
  const auto size = readlinkat(folder.descriptor(), name.c_str(), target.data(), target.size());
  if (size >= 0)
    return std::string{target.data(), static_cast<std::size_t>(size)};
  if (errno != ENOENT && errno != EINVAL)
    fail_to("read", folder, name);
  return std::nullopt;
}

std::string read_bytes(const Descriptor& file, std::size_t offset, std::size_t most) {
  std::string bytes(most, '\0');
  std::size_t size = 0;
  for (ssize_t got = 1; got > 0 && size < most; size += got)
    if (got = pread(file.get(), &bytes[size], most - size, static_cast<off_t>(offset + size));
        got < 0)
      throw_error(storage_error("read", "a file", errno));
  bytes.resize(size);
  return bytes;
}

std::optional<std::string> read_plain_file(const Folder& folder, const std::string& name,
                                           std::size_t most) {
  const auto file = open_plain_file(folder, name);
  if (!file)
    return std::nullopt;
  return read_bytes(file, 0, std::min<std::size_t>(stat_of(file).st_size, most + 1));
}

Descriptor create_file(const Folder& folder, const std::string& name, mode_t permissions) {
  Descriptor file{openat(folder.descriptor(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR)};
  if (!file || fchmod(file.get(), permissions & ACCESSPERMS) != 0)
    fail_to("create", folder, name);
  return file;
}

void create_link(const Folder& folder, const std::string& name, const std::string& target) {
  if (symlinkat(target.c_str(), folder.descriptor(), name.c_str()) != 0)
    fail_to("create", folder, name);
}

Folder ensure_folder(const Folder& parent, const std::string& name) {
  if (mkdirat(parent.descriptor(), name.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
    fail_to("create", parent, name);
  auto folder = if_found(parent.find_child(name));
  if (!folder)
    throw_error({Errc::conflict, in_quotes(name) + " is in the way, and is not a folder"});
  return std::move(*folder);
}

void copy_bytes(const Descriptor& from, const Descriptor& to, std::size_t bytes) {
  off_t offset = 0;
  for (ssize_t sent = 1; sent > 0 && bytes > 0; bytes -= sent)
    if (sent = sendfile(to.get(), from.get(), &offset, bytes); sent < 0)
      throw_error(storage_error("copy", "a file", errno));
}

void replace_entry(const Folder& folder, const std::string& name, const std::string& draft,
                   const std::function<void(const std::string&)>& make) {
  try {
    make(draft);
    if (renameat(folder.descriptor(), draft.c_str(), folder.descriptor(), name.c_str()) == 0)
      return;
    if (errno == EISDIR)
      throw_error({Errc::conflict, in_quotes(name) + " is a folder"});
    fail_to("write", folder, name);
  } catch (...) {
    unlinkat(folder.descriptor(), draft.c_str(), 0);
    throw;
  }
}

std::pair<std::string_view, std::string> split_path(std::string_view path) {
  const auto name = path.rfind('/') + 1;
  return {path.substr(0, name), std::string{path.substr(name)}};
}

} // namespace roomhost
