#pragma once

#include <roomhost/workspace/entries.hpp>
#include <roomhost/workspace/files/workspace_files.hpp>

namespace roomhost {

/// An upload, in a file with no name on the workspace's own file system.
class Spool final : public Upload {
public:
  Spool(const Folder& workspace, const Limits& limits);

  Result<void> check_size(std::size_t bytes) const override;
  Result<void> append(std::string_view bytes) override;

  const Descriptor& file() const { return file_; }
  /// Puts it on disk, under a name that is free. With no permissions, it has the usual ones.
  Descriptor save_as(const Folder& folder, const std::string& name,
                     std::optional<mode_t> permissions) const;

private:
  Limits limits_;
  /// What `disk_bytes` leaves.
  std::optional<std::size_t> space_;
  Descriptor file_;
  std::size_t size_ = 0;
};

/// For an entry that is about to be moved into place.
std::string draft_name();

} // namespace roomhost
