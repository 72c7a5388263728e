#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace roomhost::test {

namespace fs = std::filesystem;

fs::path source_path(std::string_view relative) {
  return fs::path{SOURCE_DIR} / relative;
}

fs::path binary_path(std::string_view relative) {
  return fs::path{BINARY_DIR} / relative;
}

std::string read_file(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream{path, std::ios::binary}.rdbuf();
  return content.str();
}

TempDir::TempDir() {
  auto pattern = (fs::temp_directory_path() / "roomhost-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::system_error{errno, std::generic_category(), "mkdtemp"};
  path_ = fs::canonical(pattern);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(std::string_view name, std::string_view content) const {
  auto file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << content;
  return file;
}

} // namespace roomhost::test
