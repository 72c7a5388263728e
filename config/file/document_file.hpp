#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// The file as plain JSON, whether it was JSON with comments or TOML.
Result<Json> load_document(const std::filesystem::path& file);

FileContext context_of(const std::filesystem::path& file, const Environment& environment);

/// A folder that cannot be looked into keeps its spelling, and fails when it is used.
std::filesystem::path real_folder(const std::filesystem::path& folder);

/// An error or a warning, with the file's name before it.
std::string in_file(const std::filesystem::path& file, std::string_view detail);

/// Fails the reading of a file that holds nothing for roomhost.
void refuse_serverless(const Section& root);

} // namespace roomhost::config
