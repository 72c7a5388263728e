#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/spec.hpp>

// What a room's checkpoints are asked, and what they answer. docs/checkpoints.md describes them.

namespace roomhost {

enum class FileStatus { added, modified, deleted, renamed };

struct FileChange {
  /// From the workspace. Any bytes but NUL.
  std::string path;
  FileStatus status = FileStatus::modified;
  /// Lines. A binary file has none.
  std::size_t additions = 0;
  std::size_t deletions = 0;
  bool binary = false;
  /// Set if it was renamed.
  std::string old_path;
};

enum class PatchForm {
  /// Text is shown as its own bytes.
  bytes,
  /// Text that is not UTF-8 is shown as binary, so that the patch fits into JSON and still applies.
  utf8,
  none,
};

/// In these, turn zero stands for the time before the first.
struct DiffRequest {
  /// When set: what that turn changed, or has changed so far. `from` and `to` are then unused.
  TurnId turn;
  /// The ends of two turns. With no `to`, the present.
  TurnId from;
  std::optional<TurnId> to;
  PatchForm patch = PatchForm::bytes;
};

struct Diff {
  std::vector<FileChange> files;
  /// For `git apply`.
  std::string patch;
};

struct RewindRequest {
  TurnId turn;
  /// In place of `turn`: that of an earlier rewind.
  std::string undo;
  bool files = true;
  bool conversation = true;
};

struct Rewound {
  /// Leads back to how things stood before this rewind.
  std::string undo;
};

struct ForkRequest {
  RoomId id;
  /// Empty or absent.
  std::filesystem::path workspace;
  /// Unset: the last that has ended.
  std::optional<TurnId> turn;
};

struct Forked {
  TurnId turn;
  /// The parent's settings, in the new workspace.
  RoomSpec spec;
};

/// No rewind changes the workspace while a copy of this exists.
struct WorkspaceHold {
  RoomSpec spec;
  std::shared_ptr<const void> hold;
};

std::string_view name_of(FileStatus status);
JsonObject to_json(const FileChange& change);

} // namespace roomhost
