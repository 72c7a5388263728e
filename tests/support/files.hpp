#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace roomhost::test {

/// A path in the checkout.
std::filesystem::path source_path(std::string_view relative);

/// A path in the build folder, where the programs are.
std::filesystem::path binary_path(std::string_view relative);

/// The file's bytes, or nothing if there is no such file.
std::string read_file(const std::filesystem::path& path);

/// A private folder that goes with this object.
class TempDir {
public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  /// Writes a file, with the folders above it, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view content) const;

private:
  std::filesystem::path path_;
};

} // namespace roomhost::test
