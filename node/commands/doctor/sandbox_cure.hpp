#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace roomhost::doctor {

/// What to do about a sandbox that failed with `complaint`. It only reads the settings of the
/// machine whose root folder is `root`.
std::string sandbox_cure(std::string_view complaint, const std::filesystem::path& root = "/");

} // namespace roomhost::doctor
