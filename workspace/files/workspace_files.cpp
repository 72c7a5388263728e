#include <roomhost/workspace/files/workspace_files.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/workspace_claim.hpp>
#include <roomhost/workspace/files/tar_reader.hpp>
#include <roomhost/workspace/files/tar_writer.hpp>

#include <fmt/core.h>

#include <mutex>
#include <set>

#include <fcntl.h>

namespace roomhost {
namespace {

/// A precondition must still hold when its change is made. Only short steps take this.
std::unique_lock<std::mutex> lock_changes(const Folder& root) {
  static std::array<std::mutex, 64> mutexes;
  return std::unique_lock{mutexes.at(hash_value(root.path()) % mutexes.size())};
}

FileInfo info_of(std::string name, const FileStat& status) {
  const auto type = S_ISREG(status.st_mode)   ? FileType::file
                    : S_ISDIR(status.st_mode) ? FileType::directory
                    : S_ISLNK(status.st_mode) ? FileType::symlink
                                              : FileType::other;
  // A file may claim any time, and a `WallTime` ends in 2262.
  constexpr std::int64_t latest = 9'000'000'000;
  const auto modified =
      std::chrono::seconds{std::clamp<std::int64_t>(status.st_mtim.tv_sec, 0, latest)} +
      std::chrono::nanoseconds{status.st_mtim.tv_nsec};
  return {std::move(name), type,
          type == FileType::file ? static_cast<std::size_t>(status.st_size) : 0, WallTime{modified},
          fmt::format("\"{:016x}\"", stamp_of(status))};
}

[[noreturn]] void refuse_absent(std::string_view path) {
  throw_error({Errc::not_found, fmt::format("there is no {} in the workspace", in_quotes(path))});
}

Folder folder_at(const Folder& root, std::string_view path) {
  const auto place = locate(root, names_in(path), LastLink::follow);
  auto folder =
      place.missing.empty() ? if_found(place.folder.find_child(place.name)) : std::nullopt;
  if (!folder)
    refuse_absent(path);
  return std::move(*folder);
}

void check_precondition(const Precondition& allows, const std::optional<FileStat>& status) {
  if (allows && !allows(status ? info_of({}, *status).tag : ""))
    throw_error(
        {Errc::precondition_failed,
         status ? "the file is not the version that the request names" : "there is no such file"});
}

/// Gives what is there now.
std::optional<FileStat> check_target(const Place& place, std::string_view path,
                                     const Precondition& allows) {
  const auto status = place.status();
  if (place.name == "." || (status && S_ISDIR(status->st_mode)))
    throw_error({Errc::conflict, in_quotes(path) + " is a folder"});
  check_precondition(allows, status);
  return status;
}

ByteSource bytes_of(std::shared_ptr<const Descriptor> file, std::size_t offset, std::size_t size) {
  return [file = std::move(file), offset, end = offset + size]() mutable {
    return result_of([&] {
      const auto wanted = std::min(end - offset, transfer_piece_bytes);
      auto piece = read_bytes(*file, offset, wanted);
      if (piece.size() < wanted)
        throw_error({Errc::conflict, "the file became shorter while it was read", true});
      offset += wanted;
      return piece;
    });
  };
}

} // namespace

Result<WorkspaceFiles> WorkspaceFiles::open(const RoomSpec& spec, const WorkspaceCheck& admit) {
  return result_of([&] {
    auto root = value_of(open_workspace(spec.workspace, admit));
    return WorkspaceFiles{std::make_shared<const Folder>(std::move(root)), spec.settings->limits};
  });
}

Result<OpenFile> WorkspaceFiles::read(std::string_view path) const {
  return result_of([&]() -> OpenFile {
    const auto place = locate(*root_, names_in(path), LastLink::follow);
    const auto status = place.status();
    if (!status)
      refuse_absent(path);
    const auto name = split_path(path).second;
    if (S_ISDIR(status->st_mode))
      return {info_of(name, *status)};
    const auto file = std::make_shared<const Descriptor>(
        S_ISREG(status->st_mode) ? open_plain_file(place.folder, place.name) : Descriptor{});
    if (!*file)
      throw_error({Errc::conflict, in_quotes(path) + " is not a plain file that can be read"});
    return {info_of(name, stat_of(*file)), std::bind_front(bytes_of, file)};
  });
}

Result<FolderPage> WorkspaceFiles::list(std::string_view path, std::string_view after,
                                        std::size_t count) const {
  return result_of([&] {
    const auto folder = folder_at(*root_, path);
    FolderPage page;
    bool more = false;
    std::set<std::string> first;
    value_of(folder.list([&](const char* name) {
      if (name > after && first.emplace(name).second && first.size() > count) {
        first.erase(std::prev(first.end()));
        more = true;
      }
      return true;
    }));
    for (const auto& name : first)
      if (const auto status = stat_of(folder, name))
        page.entries.push_back(info_of(name, *status));
    page.last = more && !first.empty() ? *first.rbegin() : "";
    return page;
  });
}

Result<ByteSource> WorkspaceFiles::archive(std::string_view path) const {
  return result_of([&] { return tar_of(folder_at(*root_, path)); });
}

Result<std::shared_ptr<Upload>> WorkspaceFiles::begin_upload() const {
  return result_of(
      [&]() -> std::shared_ptr<Upload> { return std::make_shared<Spool>(*root_, limits_); });
}

Result<void> WorkspaceFiles::check_write(std::string_view path, const Precondition& allows) const {
  return result_of(
      [&] { check_target(locate(*root_, names_in(path), LastLink::keep), path, allows); });
}

Result<WrittenFile> WorkspaceFiles::write(std::string_view path, Upload& upload,
                                          const Precondition& allows) const {
  return result_of([&] {
    auto place = locate(*root_, names_in(path), LastLink::keep);
    auto before = check_target(place, path, allows);
    place.make_folders();
    Descriptor saved;
    std::unique_lock<std::mutex> lock;
    replace_entry(place.folder, place.name, draft_name(), [&](const std::string& draft) {
      saved = dynamic_cast<Spool&>(upload).save_as(
          place.folder, draft,
          before && S_ISREG(before->st_mode) ? std::optional{before->st_mode} : std::nullopt);
      lock = lock_changes(*root_);
      before = check_target(place, path, allows);
    });
    return WrittenFile{info_of(place.name, stat_of(saved)), !before};
  });
}

Result<Unpacked> WorkspaceFiles::unpack(std::string_view path, Upload& upload) const {
  return result_of([&] {
    return unpack_tar(dynamic_cast<Spool&>(upload),
                      locate(*root_, names_in(path), LastLink::follow), limits_);
  });
}

Result<void> WorkspaceFiles::remove(std::string_view path, bool recursive,
                                    const Precondition& allows) const {
  return result_of([&] {
    const auto place = locate(*root_, names_in(path), LastLink::keep);
    if (place.name == ".")
      throw_error({Errc::invalid_request, "the workspace itself cannot be removed"});
    auto lock = lock_changes(*root_);
    const auto status = place.status();
    if (!status)
      refuse_absent(path);
    check_precondition(allows, status);
    if (!S_ISDIR(status->st_mode)) {
      if (unlinkat(place.folder.descriptor(), place.name.c_str(), 0) != 0 && errno != ENOENT)
        fail_to("delete", place.folder, place.name);
      return;
    }
    if (!recursive)
      throw_error(
          {Errc::conflict, in_quotes(path) + " is a folder, which only a recursive removal takes"});
    lock.unlock();
    value_of(place.folder.erase(place.name));
  });
}

} // namespace roomhost
