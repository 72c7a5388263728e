#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <filesystem>
#include <string_view>
#include <vector>

namespace roomhost {

/// `storage_failed`: "cannot `verb` `path`: what `error` means".
Error storage_error(std::string_view verb, const std::filesystem::path& path, int error);

/// `path` is only for the message.
Result<void> write_all(const Descriptor& file, std::string_view bytes,
                       const std::filesystem::path& path);

/// An open folder. Nothing that is done through it follows a symbolic link, so whoever can write
/// below it cannot lead roomhost elsewhere. Every call blocks.
class Folder {
public:
  /// Asked before each entry of a deletion, which fails and leaves the rest once it says no.
  using GoOn = std::function<bool()>;

  /// Links in `path` itself are the operator's, and are followed.
  static Result<Folder> open(const std::filesystem::path& path);

  /// The folder at `relative`. Fails with `not_found` if there is none.
  Result<Folder> find(const std::filesystem::path& relative) const;
  /// The same, but each folder on the way is made 0700, in place of whatever else has its name.
  Result<Folder> make(const std::filesystem::path& relative) const;

  /// One step of `find`.
  Result<Folder> find_child(const std::string& name) const;

  bool has(const std::string& name) const;
  /// Calls `each` with the name of each entry, in no order, until it says no.
  Result<void> list(const std::function<bool(const char* name)>& each) const;
  /// In the order of their bytes.
  Result<std::vector<std::string>> names() const;

  /// Writes a new 0600 file, in place of whatever has its name.
  Result<void> write(const std::string& name, std::string_view content) const;
  /// The same, whole or not at all, and on disk when it returns.
  Result<void> replace(const std::string& name, std::string_view content) const;
  /// Deletes an entry and all below it, however deep. One that is not there counts as deleted.
  Result<void> erase(const std::string& name, const GoOn& go_on = {}) const;
  /// Moves a folder into another, under a new name.
  Result<void> move_into(const Folder& other, const std::string& name) const;

  int descriptor() const { return descriptor_.get(); }
  const std::filesystem::path& path() const { return path_; }

private:
  using Step = Result<Folder> (Folder::*)(const std::string&) const;
  struct Deletion;

  Folder(Descriptor descriptor, std::filesystem::path path)
      : descriptor_{std::move(descriptor)}, path_{std::move(path)} {}

  Result<Folder> walk(const std::filesystem::path& relative, Step step) const;
  Result<Folder> make_child(const std::string& name) const;
  Result<void> erase(const std::string& name, Deletion& deletion, int depth) const;
  Result<void> erase_content(Deletion& deletion, int depth) const;
  bool restrict_to_owner(const std::string& name) const;

  Descriptor descriptor_;
  /// Only for messages.
  std::filesystem::path path_;
};

} // namespace roomhost
