#include <roomhost/workspace/checkpoints/patch_header.hpp>

#include <fmt/core.h>

namespace roomhost::checkpoint {
namespace {

std::string quoted_path(const std::string& path) {
  constexpr std::string_view named = "\a\b\t\n\v\f\r\"\\";
  std::string escaped;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (const auto at = named.find(c); at != std::string_view::npos)
      escaped.append({'\\', "abtnvfr\"\\"[at]});
    else if (byte < ' ' || byte > '~')
      escaped += fmt::format("\\{:03o}", byte);
    else
      escaped += c;
  }
  // git leaves these bare, and then cannot tell where the first of two ends.
  const bool ambiguous = path.find(" /") != std::string::npos;
  return escaped == path && !ambiguous ? path : '"' + escaped + '"';
}

/// A tab shows where a name with spaces ends.
std::string file_label(const git_diff_file& file, const std::string& name) {
  return file.mode == 0 ? "/dev/null" : name.find(' ') == std::string::npos ? name : name + '\t';
}

std::string hex_of(const git_oid& id) {
  return git_oid_tostr_s(&id);
}

} // namespace

std::string patch_header(const git_diff_delta& delta, bool has_hunks) {
  const auto& before = delta.old_file;
  const auto& after = delta.new_file;
  const auto old_name = quoted_path(fmt::format("a/{}", before.path));
  const auto new_name = quoted_path(fmt::format("b/{}", after.path));
  auto header = fmt::format("diff --git {} {}\n", old_name, new_name);
  if (before.mode == 0)
    header += fmt::format("new file mode {:o}\n", after.mode);
  else if (after.mode == 0)
    header += fmt::format("deleted file mode {:o}\n", before.mode);
  else if (before.mode != after.mode)
    header += fmt::format("old mode {:o}\nnew mode {:o}\n", before.mode, after.mode);
  if (delta.status == GIT_DELTA_RENAMED)
    header += fmt::format("similarity index {}%\nrename from {}\nrename to {}\n", delta.similarity,
                          quoted_path(before.path), quoted_path(after.path));
  if (git_oid_equal(&before.id, &after.id) == 0)
    header += fmt::format("index {}..{}{}\n", hex_of(before.id), hex_of(after.id),
                          before.mode == after.mode ? fmt::format(" {:o}", after.mode) : "");
  if (has_hunks)
    header +=
        fmt::format("--- {}\n+++ {}\n", file_label(before, old_name), file_label(after, new_name));
  return header;
}

} // namespace roomhost::checkpoint
