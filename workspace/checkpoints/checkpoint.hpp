#pragma once

#include <roomhost/workspace/checkpoints/ignore_rules.hpp>
#include <roomhost/workspace/checkpoints/tree.hpp>

#include <set>

namespace roomhost::checkpoint {

/// A room at one moment. It is stored as a tree of these four.
struct Checkpoint {
  /// See conversation.hpp.
  ObjectId conversation;
  ObjectId files;
  /// Every `.gitignore` that counted, ignored or not, by its path.
  ObjectId ignore_files;
  /// A blob of the paths that were too large, too deep or unreadable, each ended by a NUL.
  ObjectId left_out;

  /// Zero gives one whose parts are all zero.
  static Checkpoint read(const ObjectStore& store, const ObjectId& id);
  ObjectId write(ObjectStore& store) const;
};

/// Which paths a checkpoint says nothing about.
class Unrecorded {
public:
  Unrecorded(const ObjectStore& store, const Checkpoint& checkpoint);

  const std::set<std::string, std::less<>>& left_out() const { return left_out_; }
  /// It or a folder above it was there, and was left out.
  bool was_left_out(std::string_view path) const;
  /// Left out, or ignored if it was there.
  bool has(std::string_view path, bool is_folder) const {
    return was_left_out(path) || rules_.ignores(path, is_folder);
  }

private:
  IgnoreRules rules_;
  std::set<std::string, std::less<>> left_out_;
};

/// What differs between the files of two checkpoints. A path that the later one says nothing about
/// is not taken to be gone.
std::vector<Change> changes_between(const ObjectStore& store, const Checkpoint& before,
                                    const Checkpoint& after, const std::stop_token& stop);

} // namespace roomhost::checkpoint
