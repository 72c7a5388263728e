#include <roomhost/workspace/checkpoints/patch.hpp>

#include <roomhost/workspace/checkpoints/patch_header.hpp>

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>

#include <algorithm>
#include <numeric>

namespace roomhost::checkpoint {
namespace {

/// A larger file is shown as binary, since comparing its lines could take minutes.
constexpr git_off_t most_text_bytes = 8 * mib;
/// To find renames, each file that has gone is compared with each that is new. Past the first
/// number only equal ones are paired, and past the second none.
constexpr std::size_t most_similar_pairs = 250'000;
constexpr std::size_t most_equal_pairs = 100'000'000;

Node as_in_git(const Node& node) {
  if (!node.is_leaf())
    return {};
  if (S_ISLNK(node.mode))
    return node;
  return {(node.mode & S_IXUSR) != 0 ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB, node.id};
}

git_diff_options diff_options(std::uint32_t more_flags = 0) {
  git_diff_options options;
  check_git(git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION));
  options.flags = more_flags;
  options.max_size = most_text_bytes;
  return options;
}

/// A repository around the store, with no folder, config or attributes. What is written to it stays
/// in memory.
GitPointer<git_repository> repository_on(const ObjectStore& store) {
  git_odb_backend* memory = nullptr;
  check_git(git_mempack_new(&memory));
  check_git(git_odb_add_backend(store.database(), memory, 2));
  auto repository = git_new(git_repository_free, git_repository_wrap_odb, store.database());
  check_git(
      git_repository_set_config(repository.get(), git_new(git_config_free, git_config_new).get()));
  check_git(
      git_repository_set_index(repository.get(), git_new(git_index_free, git_index_new).get()));
  return repository;
}

/// libgit2 would walk all of two whole trees. So it gets one flat tree of each side's changed
/// paths.
GitPointer<git_tree> side_of(git_repository* repository, const ObjectStore& store,
                             const std::vector<Change>& changes, Node Change::*side) {
  std::string tree;
  for (const auto& change : changes)
    if (change.*side)
      add_entry(tree, {change.path, change.*side});
  git_oid id;
  check_git(git_odb_write(&id, store.database(), tree.data(), tree.size(), GIT_OBJECT_TREE));
  return git_new(git_tree_free, git_tree_lookup, repository, &id);
}

void find_renames(git_diff* diff) {
  const auto pairs = git_diff_num_deltas_of_type(diff, GIT_DELTA_ADDED) *
                     git_diff_num_deltas_of_type(diff, GIT_DELTA_DELETED);
  if (pairs == 0 || pairs > most_equal_pairs)
    return;
  git_diff_find_options options;
  check_git(git_diff_find_options_init(&options, GIT_DIFF_FIND_OPTIONS_VERSION));
  options.flags =
      GIT_DIFF_FIND_RENAMES | (pairs > most_similar_pairs ? GIT_DIFF_FIND_EXACT_MATCH_ONLY
                                                          : GIT_DIFF_FIND_DONT_IGNORE_WHITESPACE);
  options.rename_limit = pairs;
  check_git(git_diff_find_similar(diff, &options));
}

/// Its hunks or its binary part, if it has either.
std::string body_of(git_patch* patch) {
  git_buf buffer{};
  const GitPointer<git_buf> owner{&buffer, git_buf_dispose};
  check_git(git_patch_to_buf(&buffer, patch));
  const std::string_view text{buffer.ptr, buffer.size};
  const auto start = std::min(text.find("\n@@ "), text.find("\nGIT binary patch\n"));
  return start == std::string_view::npos ? "" : std::string{text.substr(start + 1)};
}

std::string binary_body(git_repository* repository, const git_diff_delta& delta) {
  const auto blob = [&](const git_diff_file& file) {
    return file.mode == 0 ? GitPointer<git_blob>{nullptr, git_blob_free}
                          : git_new(git_blob_free, git_blob_lookup, repository, &file.id);
  };
  const auto options = diff_options(GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY);
  const auto before = blob(delta.old_file);
  const auto after = blob(delta.new_file);
  return body_of(
      git_new(git_patch_free, git_patch_from_blobs, before.get(), "a", after.get(), "b", &options)
          .get());
}

std::string text_of(git_repository* repository, git_patch* patch, PatchForm form) {
  const auto& delta = *git_patch_get_delta(patch);
  auto body = git_oid_equal(&delta.old_file.id, &delta.new_file.id) != 0 ? "" : body_of(patch);
  if (form == PatchForm::utf8 && !is_utf8(body))
    body = binary_body(repository, delta);
  return patch_header(delta, body.starts_with('@')) + body;
}

/// By path. Where a file becomes a link, or the reverse, the old one must go first.
std::vector<std::size_t> order_of(const git_diff* diff) {
  std::vector<std::size_t> order(git_diff_num_deltas(diff));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) {
    const auto& delta = *git_diff_get_delta(diff, i);
    return std::pair{std::string_view{delta.new_file.path}, delta.status != GIT_DELTA_DELETED};
  });
  return order;
}

FileChange change_of(const git_patch* patch) {
  const auto& delta = *git_patch_get_delta(patch);
  FileChange change{delta.new_file.path};
  if (delta.status == GIT_DELTA_ADDED) {
    change.status = FileStatus::added;
  } else if (delta.status == GIT_DELTA_DELETED) {
    change.status = FileStatus::deleted;
  } else if (delta.status == GIT_DELTA_RENAMED) {
    change.status = FileStatus::renamed;
    change.old_path = delta.old_file.path;
  }
  change.binary = (delta.flags & GIT_DIFF_FLAG_BINARY) != 0;
  check_git(git_patch_line_stats(nullptr, &change.additions, &change.deletions, patch));
  return change;
}

/// A file that becomes a link, or the reverse, is two patches and one change.
void add_change(std::vector<FileChange>& files, FileChange change) {
  if (files.empty() || files.back().path != change.path ||
      files.back().status == FileStatus::renamed || change.status == FileStatus::renamed)
    return files.push_back(std::move(change));
  files.back().status = FileStatus::modified;
  files.back().additions += change.additions;
  files.back().deletions += change.deletions;
}

} // namespace

std::vector<Change> shown_changes(const ObjectStore& store, const Checkpoint& before,
                                  const Checkpoint& after, const std::stop_token& stop) {
  auto changes = changes_between(store, before, after, stop);
  const Unrecorded earlier{store, before.left_out == after.left_out ? Checkpoint{} : before};
  for (auto& change : changes)
    change = {std::move(change.path), as_in_git(change.before), as_in_git(change.after)};
  std::erase_if(changes, [&](const Change& change) {
    return change.before == change.after || earlier.was_left_out(change.path);
  });
  std::ranges::sort(changes, {}, &Change::path);
  return changes;
}

Diff describe(const ObjectStore& store, const std::vector<Change>& changes, PatchForm form,
              const Limits& limits, const std::stop_token& stop) {
  Diff described;
  if (changes.empty())
    return described;
  const auto repository = repository_on(store);
  const auto before = side_of(repository.get(), store, changes, &Change::before);
  const auto after = side_of(repository.get(), store, changes, &Change::after);
  const auto options = diff_options(form == PatchForm::none ? 0 : GIT_DIFF_SHOW_BINARY);
  const auto diff = git_new(git_diff_free, git_diff_tree_to_tree, repository.get(), before.get(),
                            after.get(), &options);

  find_renames(diff.get());

  for (const auto i : order_of(diff.get())) {
    fail_if_stopped(stop);
    const auto patch = git_new(git_patch_free, git_patch_from_diff, diff.get(), i);
    add_change(described.files, change_of(patch.get()));
    if (form == PatchForm::none)
      continue;
    described.patch += text_of(repository.get(), patch.get(), form);
    if (described.patch.size() > limits.diff_bytes)
      throw_error(
          over_limit(Errc::limit_exceeded, "the patch is too large", limits, &Limits::diff_bytes));
  }
  return described;
}

} // namespace roomhost::checkpoint
