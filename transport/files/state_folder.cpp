#include <roomhost/transport/files/state_folder.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/folder.hpp>

#include <fmt/core.h>

#include <array>
#include <charconv>

#include <fcntl.h>
#include <sys/stat.h>

namespace roomhost {
namespace {

constexpr unsigned state_format = 1;

Result<void> check_state_format(const Descriptor& file, const std::filesystem::path& path) {
  std::array<char, 32> bytes{};
  const auto size = read(file.get(), bytes.data(), bytes.size());
  if (size < 0)
    return storage_error("read", path, errno);
  const auto text = trim({bytes.data(), static_cast<std::size_t>(size)});
  unsigned format = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), format).ptr == text.end();
  if (is_number && format == state_format)
    return {};
  const auto problem =
      is_number && format > state_format
          ? fmt::format("was written by a newer roomhost (format {}, and this one reads {})",
                        format, state_format)
          : "has a \"format\" file that roomhost cannot read";
  return Error{Errc::storage_failed, fmt::format("the state folder {} {}; it was left as it is",
                                                 printable(path.parent_path().native()), problem)};
}

/// Neither a crash nor another roomhost that starts now can see half of the file.
Result<void> write_state_format(const std::filesystem::path& path) {
  auto draft = path.native() + ".XXXXXX";
  const Descriptor file{mkostemp(draft.data(), O_CLOEXEC)};
  if (!file)
    return storage_error("write", path, errno);
  if (dprintf(file.get(), "%u\n", state_format) > 0 && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0)
    return {};
  auto error = storage_error("write", path, errno);
  unlink(draft.c_str());
  return error;
}

Result<void> make_private_folders(const std::filesystem::path& folder) {
  std::filesystem::path reached;
  for (const auto& name : folder) {
    reached /= name;
    if (mkdir(reached.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      return storage_error("create the state folder", folder, errno);
  }
  return {};
}

/// A sticky folder, such as /tmp, is everyone's: making it private would break other programs.
Result<void> take_for_owner(const std::filesystem::path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) == 0 && (status.st_mode & S_ISVTX) != 0)
    return Error{Errc::storage_failed,
                 fmt::format("the state folder {} is shared by all users; name a folder inside it",
                             printable(folder.native()))};
  if (chmod(folder.c_str(), S_IRWXU) != 0)
    return storage_error("set mode 0700 on the state folder", folder, errno);
  return {};
}

} // namespace

Result<void> open_state_folder(const std::filesystem::path& folder) {
  if (auto made = make_private_folders(folder); !made)
    return made;
  const auto path = folder / "format";
  const Descriptor file{open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  if (!file && errno != ENOENT)
    return storage_error("read", path, errno);
  if (auto known = file ? check_state_format(file, path) : Result<void>{}; !known)
    return known;
  if (auto taken = take_for_owner(folder); !taken)
    return taken;
  return file ? Result<void>{} : write_state_format(path);
}

} // namespace roomhost
