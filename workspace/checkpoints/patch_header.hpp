#pragma once

#include <git2.h>

#include <string>

namespace roomhost::checkpoint {

/// The lines before a file's hunks, as `git diff --full-index` writes them. `git apply` refuses
/// some of libgit2's own: for empty files, for names with spaces and for binary files that are
/// renamed.
std::string patch_header(const git_diff_delta& delta, bool has_hunks);

} // namespace roomhost::checkpoint
