#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <filesystem>

namespace roomhost::install {

/// One agent's installs under a prefix. Each is a hidden folder, and `PREFIX/NAME` is a link to the
/// one in use, so that one rename replaces it. Only one process at a time has them open.
class Versions {
public:
  static Result<Versions> open(const std::filesystem::path& prefix, std::string name);

  std::filesystem::path link() const { return prefix_ / name_; }

  Result<std::filesystem::path> make_folder() const;
  Result<void> switch_to(const std::filesystem::path& folder) const;
  /// Deletes all but the one in use, and those whose program still runs in a room.
  void sweep() const;

private:
  Versions(std::filesystem::path prefix, std::string name, Descriptor lock)
      : prefix_{std::move(prefix)}, name_{std::move(name)}, lock_{std::move(lock)} {}

  std::string stem() const { return '.' + name_ + "-install"; }

  std::filesystem::path prefix_;
  std::string name_;
  Descriptor lock_;
};

} // namespace roomhost::install
