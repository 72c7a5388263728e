#pragma once

#include <filesystem>
#include <optional>

namespace roomhost {

/// The program `name` in an install's folder, if it is there. The folder's links are resolved, so
/// the path keeps its meaning when a later install replaces this one. This blocks.
inline std::optional<std::filesystem::path> installed_program(const std::filesystem::path& folder,
                                                              const std::string& name) {
  std::error_code missing;
  const auto program = std::filesystem::canonical(folder, missing) / name;
  if (missing || !std::filesystem::exists(program, missing))
    return std::nullopt;
  return program;
}

} // namespace roomhost
