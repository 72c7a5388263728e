#pragma once

#include <roomhost/messages/json/json.hpp>

#include <filesystem>

namespace roomhost::config {

struct ConfigCopy {
  /// An object: `mcpServers`, and whatever else of roomhost's the file sets.
  Json members;
  /// One line each, naming the file and the key.
  std::vector<std::string> warnings;
};

enum class IfServerless { refuse, copy_nothing };

/// What a config in `folder` must hold to mean what `file` means. No variable is expanded, and no
/// other file is read.
Result<ConfigCopy> copy_config(const std::filesystem::path& file,
                               const std::filesystem::path& folder, IfServerless serverless);

} // namespace roomhost::config
