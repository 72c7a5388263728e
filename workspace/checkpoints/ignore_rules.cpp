#include <roomhost/workspace/checkpoints/ignore_rules.hpp>

#include <roomhost/messages/http_url.hpp>

#include <span>

#include <fnmatch.h>

namespace roomhost::checkpoint {
namespace {

std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at)
    if (line[at] != ' ')
      end = (at += line[at] == '\\' ? 1 : 0) + 1;
  return line.substr(0, end);
}

bool spans_folders(const std::string& glob) {
  return glob.size() > 1 && glob.find_first_not_of('*') == std::string::npos;
}

bool name_matches(const std::string& glob, const std::string& name) {
  // Most patterns end in plain text, which spares the call.
  const char last = glob.back();
  if (last != '*' && last != '?' && last != ']' && last != name.back())
    return false;
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

/// Only the last `**` is ever tried again, so the time is bounded by the product of the lengths.
bool names_match(std::span<const std::string> globs, std::span<const std::string> names) {
  std::size_t glob = 0;
  std::size_t retry_glob = 0;
  std::size_t retry_name = 0;
  for (std::size_t name = 0; name < names.size();) {
    if (glob < globs.size() && spans_folders(globs[glob])) {
      retry_glob = ++glob;
      retry_name = name;
    } else if (glob < globs.size() && name_matches(globs[glob], names[name])) {
      ++glob;
      ++name;
    } else if (retry_glob > 0) {
      glob = retry_glob;
      name = ++retry_name;
    } else {
      return false;
    }
  }
  return glob == globs.size();
}

} // namespace

void IgnoreRules::add(std::string folder, std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  auto& patterns = files_[std::move(folder)];
  for (const auto& each : split_words(text, "\n")) {
    std::string_view line = each;
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    line = without_trailing_spaces(line.substr(0, line.find('\0')));
    if (line.starts_with('#'))
      continue;
    Pattern pattern{.negated = line.starts_with('!'), .only_folders = line.ends_with('/')};
    line.remove_prefix(pattern.negated ? 1 : 0);
    line.remove_suffix(pattern.only_folders ? 1 : 0);
    pattern.anchored = line.find('/') != std::string_view::npos;
    pattern.globs = split_words(line, "/");
    if (pattern.globs.empty() || line.ends_with('/') || line.find("//") != std::string_view::npos)
      continue;
    // At the end it stands for at least one name.
    if (pattern.anchored && spans_folders(pattern.globs.back()))
      pattern.globs.emplace_back("*");
    patterns.push_back(std::move(pattern));
  }
}

bool IgnoreRules::ignores_entry(std::string_view path, bool is_folder) const {
  if (files_.empty())
    return false;
  const auto names = split_words(path, "/");
  // The nearest file decides, and in it the last line.
  for (std::size_t below = 1, end = path.size() + 1; below <= names.size(); ++below) {
    end -= names[names.size() - below].size() + 1;
    const auto file = files_.find(path.substr(0, end));
    if (file == files_.end())
      continue;
    for (auto pattern = file->second.rbegin(); pattern != file->second.rend(); ++pattern)
      if ((is_folder || !pattern->only_folders) &&
          (pattern->anchored ? names_match(pattern->globs, std::span{names}.last(below))
                             : name_matches(pattern->globs.front(), names.back())))
        return !pattern->negated;
  }
  return false;
}

bool IgnoreRules::ignores(std::string_view path, bool is_folder) const {
  for (auto slash = path.find('/'); slash != std::string_view::npos;
       slash = path.find('/', slash + 1))
    if (ignores_entry(path.substr(0, slash), true))
      return true;
  return ignores_entry(path, is_folder);
}

} // namespace roomhost::checkpoint
