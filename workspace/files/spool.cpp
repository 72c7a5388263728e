#include <roomhost/workspace/files/spool.hpp>

#include <roomhost/messages/random.hpp>
#include <roomhost/transport/files/disk_walk.hpp>

#include <fmt/core.h>

#include <fcntl.h>

namespace roomhost {
namespace {

std::size_t space_left(const Folder& workspace, std::size_t limit) {
  DiskWalk walk{{workspace.path()}, limit};
  while (!value_of(walk.advance(limit)))
    ;
  return limit - std::min(walk.bytes(), limit);
}

Descriptor nameless_file(const Folder& folder) {
  Descriptor file{openat(folder.descriptor(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, DEFFILEMODE)};
  // NFS has no such files.
  if (!file && errno == EOPNOTSUPP) {
    const auto name = draft_name();
    file = Descriptor{openat(folder.descriptor(), name.c_str(),
                             O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, DEFFILEMODE)};
    if (file)
      value_of(folder.erase(name));
  }
  if (!file)
    fail_to("write to", folder);
  return file;
}

} // namespace

std::string draft_name() {
  constexpr std::size_t length = 32;
  return new_token(".roomhost").substr(0, length);
}

Spool::Spool(const Folder& workspace, const Limits& limits)
    : limits_{limits}, space_{limits.disk_bytes > 0
                                  ? std::optional{space_left(workspace, limits.disk_bytes)}
                                  : std::nullopt},
      file_{nameless_file(workspace)} {}

Result<void> Spool::check_size(std::size_t bytes) const {
  if (bytes > limits_.upload_bytes)
    return over_limit(Errc::limit_exceeded, "the upload is too large", limits_,
                      &Limits::upload_bytes);
  if (space_ && bytes > *space_)
    return over_limit(Errc::limit_exceeded, "the workspace has no space for the upload", limits_,
                      &Limits::disk_bytes);
  return {};
}

Result<void> Spool::append(std::string_view bytes) {
  size_ += bytes.size();
  const auto fits = check_size(size_);
  return fits ? write_all(file_, bytes, "the upload") : fits;
}

Descriptor Spool::save_as(const Folder& folder, const std::string& name,
                          std::optional<mode_t> permissions) const {
  const auto mode = permissions.value_or(stat_of(file_).st_mode) & ACCESSPERMS;
  const auto own_name = fmt::format("/proc/self/fd/{}", file_.get());
  // There is no linking on NFS, or into another file system that is mounted in the workspace.
  const bool linked =
      linkat(AT_FDCWD, own_name.c_str(), folder.descriptor(), name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  auto saved =
      linked ? Descriptor{fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)} : create_file(folder, name, mode);
  if (!linked)
    copy_bytes(file_, saved, size_);
  // The exact time, so that two writes within one tick of the file system's clock differ in their
  // tags.
  std::array<timespec, 2> now{};
  clock_gettime(CLOCK_REALTIME, now.data());
  now[1] = now[0];
  if (!saved || fchmod(saved.get(), mode) != 0 || futimens(saved.get(), now.data()) != 0 ||
      fdatasync(saved.get()) != 0)
    fail_to("write", folder, name);
  return saved;
}

} // namespace roomhost
