#pragma once

#include <map>
#include <string>
#include <vector>

namespace roomhost::checkpoint {

/// What a workspace's `.gitignore` files say, as in gitignore(5). libgit2 can only read them from a
/// repository's own folder, through links and with its config, and a rewind needs those of the
/// past.
class IgnoreRules {
public:
  /// `folder` is empty, or ends with a slash.
  void add(std::string folder, std::string_view text);

  /// For a path whose folders are known not to be ignored.
  bool ignores_entry(std::string_view path, bool is_folder) const;
  bool ignores(std::string_view path, bool is_folder) const;

private:
  struct Pattern {
    /// One for each name, or `**` for any number of names.
    std::vector<std::string> globs;
    bool negated = false;
    bool only_folders = false;
    /// Otherwise its one glob is for the last name.
    bool anchored = false;
  };

  std::map<std::string, std::vector<Pattern>, std::less<>> files_;
};

} // namespace roomhost::checkpoint
