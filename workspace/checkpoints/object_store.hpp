#pragma once

#include <roomhost/workspace/checkpoints/git.hpp>

#include <array>
#include <cstring>
#include <unordered_set>

struct z_stream_s;

namespace roomhost::checkpoint {

struct ObjectId {
  std::array<unsigned char, GIT_OID_RAWSZ> bytes{};

  /// All zeros, which stands for none, if the text is no id.
  static ObjectId from_hex(std::string_view text);
  static ObjectId of(git_object_t type, std::string_view content);
  std::string hex() const;
  const git_oid* git() const { return reinterpret_cast<const git_oid*>(bytes.data()); }
  std::string_view raw() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  explicit operator bool() const { return *this != ObjectId{}; }
  bool operator==(const ObjectId&) const = default;

  struct Hash {
    std::size_t operator()(const ObjectId& id) const noexcept {
      return std::hash<std::string_view>{}(id.raw());
    }
  };
};

using ObjectIds = std::unordered_set<ObjectId, ObjectId::Hash>;

class Object {
public:
  explicit Object(GitPointer<git_odb_object> object) : object_{std::move(object)} {}

  git_object_t type() const { return git_odb_object_type(object_.get()); }
  std::string_view bytes() const {
    return {static_cast<const char*>(git_odb_object_data(object_.get())),
            git_odb_object_size(object_.get())};
  }

private:
  GitPointer<git_odb_object> object_;
};

/// One room's git objects. All are in packs, so a checkpoint costs a few syncs however many files
/// it has. One thread at a time may use a room's store.
class ObjectStore {
public:
  /// Makes its folders in `room_store`.
  explicit ObjectStore(const Folder& room_store);

  ObjectId add(git_object_t type, std::string_view content);
  /// Puts all that was added on disk. Only then can it be read.
  void flush();
  Object read(const ObjectId& id) const;
  std::size_t size_of(const ObjectId& id) const;
  git_odb* database() const { return database_.get(); }

  /// Joins small packs if there are many. With `live`, it also drops other objects from the packs
  /// in which they take much space.
  void compact(const ObjectIds* live, const std::stop_token& stop);

private:
  void append(const ObjectId& id, git_object_t type, std::string_view content);

  Folder objects_;
  Folder packs_;
  GitPointer<git_odb> database_;
  /// The next pack, without its header.
  std::string pending_;
  ObjectIds pending_ids_;
  /// The packs that this has written.
  std::unordered_set<std::string> written_;
  std::shared_ptr<z_stream_s> deflater_;
};

} // namespace roomhost::checkpoint
