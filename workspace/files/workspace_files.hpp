#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

class Folder;

enum class FileType { file, directory, symlink, other };

struct FileInfo {
  std::string name;
  FileType type = FileType::other;
  /// Zero but for a file.
  std::size_t size = 0;
  WallTime modified_at;
  /// An entity tag, with its quotes.
  std::string tag;
};

struct FolderPage {
  std::vector<FileInfo> entries;
  /// Set if there are more: the `after` of the next page.
  std::string last;
};

/// Yields a few hundred KiB at a time, and nothing after the last.
using ByteSource = std::function<Result<std::string>()>;

struct OpenFile {
  FileInfo info;
  /// Set for a file. It fails if the file has become too short.
  std::function<ByteSource(std::size_t offset, std::size_t size)> bytes;
};

/// Says whether a change may go on, given the entry's tag or, if there is none, an empty one.
using Precondition = std::function<bool(std::string_view tag)>;

struct WrittenFile {
  FileInfo info;
  bool created = false;
};

struct Unpacked {
  std::size_t entries = 0;
  std::size_t bytes = 0;
};

/// Bytes on their way in. They have no name in the workspace, and are gone with this.
class Upload {
public:
  virtual ~Upload() = default;
  /// Both fail with `limit_exceeded` past `upload_bytes`, or what `disk_bytes` leaves.
  virtual Result<void> check_size(std::size_t bytes) const = 0;
  virtual Result<void> append(std::string_view bytes) = 0;
};

/// Reads and writes a workspace that an agent may be using, and never anything outside it. A path
/// starts at the workspace. Links on its way are followed while they stay inside. Every call
/// blocks, and any thread may make it. `Host::hold_workspace` keeps a rewind from coming in
/// between.
class WorkspaceFiles {
public:
  /// Makes the folder if it is missing. `admit` may be empty.
  static Result<WorkspaceFiles> open(const RoomSpec& spec, const WorkspaceCheck& admit = nullptr);

  Result<OpenFile> read(std::string_view path) const;
  /// The first entries, by the bytes of their names, that come after that name.
  Result<FolderPage> list(std::string_view path, std::string_view after, std::size_t count) const;
  /// A tar archive of what is in the folder, without pipes, sockets and devices.
  Result<ByteSource> archive(std::string_view path) const;

  Result<std::shared_ptr<Upload>> begin_upload() const;
  /// Fails as `write` would now, so that a long upload can be refused before it begins.
  Result<void> check_write(std::string_view path, const Precondition& allows) const;
  /// Whole or not at all. A link at the path is replaced, and a file's permissions are kept.
  Result<WrittenFile> write(std::string_view path, Upload& upload,
                            const Precondition& allows = nullptr) const;
  /// Unpacks a tar archive, plain or gzipped, into that folder. All of it is checked first.
  Result<Unpacked> unpack(std::string_view path, Upload& upload) const;
  Result<void> remove(std::string_view path, bool recursive,
                      const Precondition& allows = nullptr) const;

private:
  WorkspaceFiles(std::shared_ptr<const Folder> root, const Limits& limits)
      : root_{std::move(root)}, limits_{limits} {}

  std::shared_ptr<const Folder> root_;
  Limits limits_;
};

} // namespace roomhost
