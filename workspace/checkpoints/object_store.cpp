#include <roomhost/workspace/checkpoints/object_store.hpp>

#include <roomhost/messages/limits.hpp>
#include <roomhost/workspace/entries.hpp>

#include <fmt/core.h>
#include <git2/sys/odb_backend.h>
#include <openssl/sha.h>
#define ZLIB_CONST
#include <zlib.h>

#include <map>

#include <fcntl.h>

namespace roomhost::checkpoint {
namespace {

/// Bounds the memory that a checkpoint takes, and the work of dropping one object.
constexpr std::size_t full_pack_bytes = 16 * mib;
constexpr std::size_t small_pack_bytes = 1 * mib;
/// Each pack costs every lookup a search.
constexpr std::ptrdiff_t most_small_packs = 32;
/// A pack is written again once this share of it is dead.
constexpr std::size_t dead_share = 4;
constexpr const char* incoming_name = "incoming";

template <class Make>
GitPointer<git_odb> database_on(Make make_backend, const std::filesystem::path& path) {
  auto database = git_new(git_odb_free, git_odb_new);
  git_odb_backend* backend = nullptr;
  check_git(make_backend(&backend, path.c_str()));
  check_git(git_odb_add_backend(database.get(), backend, 1));
  return database;
}

std::shared_ptr<z_stream> new_deflater() {
  std::shared_ptr<z_stream> stream{new z_stream{}, [](z_stream* spent) {
                                     deflateEnd(spent);
                                     delete spent;
                                   }};
  if (deflateInit(stream.get(), Z_BEST_SPEED) != Z_OK)
    throw std::bad_alloc{};
  return stream;
}

/// As gitformat-pack(5) has it. libgit2's own builder would search for deltas, which a turn must
/// not wait for.
std::string framed_pack(std::string objects, std::size_t count) {
  std::string header{"PACK\0\0\0\2", 8};
  for (const int shift : {24, 16, 8, 0})
    header += static_cast<char>(count >> shift);
  objects.insert(0, header);
  ObjectId digest;
  SHA1(reinterpret_cast<const unsigned char*>(objects.data()), objects.size(), digest.bytes.data());
  return std::move(objects.append(digest.raw()));
}

std::vector<ObjectId> objects_in(const std::filesystem::path& index) {
  std::vector<ObjectId> ids;
  const auto collect = [](const git_oid* id, void* all) {
    return result_of([&] {
      std::memcpy(static_cast<std::vector<ObjectId>*>(all)->emplace_back().bytes.data(), id->id,
                  GIT_OID_RAWSZ);
    })
               ? 0
               : -1;
  };
  check_git(git_odb_foreach(database_on(git_odb_backend_one_pack, index).get(), collect, &ids));
  return ids;
}

} // namespace

ObjectId ObjectId::from_hex(std::string_view text) {
  git_oid id;
  ObjectId parsed;
  use_git();
  if (text.size() == GIT_OID_HEXSZ && git_oid_fromstrn(&id, text.data(), text.size()) == 0)
    std::memcpy(parsed.bytes.data(), id.id, GIT_OID_RAWSZ);
  return parsed;
}

ObjectId ObjectId::of(git_object_t type, std::string_view content) {
  ObjectId id;
  check_git(git_odb_hash(reinterpret_cast<git_oid*>(id.bytes.data()),
                         content.empty() ? "" : content.data(), content.size(), type));
  return id;
}

std::string ObjectId::hex() const {
  std::string text(GIT_OID_HEXSZ, '0');
  git_oid_fmt(text.data(), git());
  return text;
}

ObjectStore::ObjectStore(const Folder& room_store)
    : objects_{ensure_folder(room_store, "objects")}, packs_{ensure_folder(objects_, "pack")},
      database_{database_on(git_odb_backend_pack, objects_.path())} {}

ObjectId ObjectStore::add(git_object_t type, std::string_view content) {
  const auto id = ObjectId::of(type, content);
  if (git_odb_exists_ext(database(), id.git(), GIT_ODB_LOOKUP_NO_REFRESH) != 1)
    append(id, type, content);
  return id;
}

void ObjectStore::append(const ObjectId& id, git_object_t type, std::string_view content) {
  if (!pending_ids_.insert(id).second)
    return;
  constexpr unsigned more = 0x80;
  auto byte = (static_cast<std::size_t>(type) << 4) | (content.size() & 0x0F);
  for (auto rest = content.size() >> 4; rest > 0; rest >>= 7)
    pending_ += static_cast<char>(std::exchange(byte, rest & 0x7F) | more);
  pending_ += static_cast<char>(byte);

  if (!deflater_)
    deflater_ = new_deflater();
  auto& stream = *deflater_;
  deflateReset(&stream);
  const auto start = pending_.size();
  pending_.resize(start + deflateBound(&stream, content.size()));
  stream.next_in = reinterpret_cast<const Bytef*>(content.data());
  stream.avail_in = static_cast<uInt>(content.size());
  stream.next_out = reinterpret_cast<Bytef*>(&pending_[start]);
  stream.avail_out = static_cast<uInt>(pending_.size() - start);
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
    throw_error({Errc::internal, "a file could not be compressed"});
  pending_.resize(start + stream.total_out);
  if (pending_.size() >= full_pack_bytes)
    flush();
}

/// A pack gets its name only once it is on disk, or later checkpoints could rely on one that is
/// torn.
void ObjectStore::flush() {
  if (pending_ids_.empty())
    return;
  const auto pack =
      framed_pack(std::exchange(pending_, {}), std::exchange(pending_ids_, {}).size());
  const auto incoming = ensure_folder(objects_, incoming_name);
  const auto indexer =
      git_new(git_indexer_free, git_indexer_new, incoming.path().c_str(), 0U, nullptr, nullptr);
  git_indexer_progress progress{};
  check_git(git_indexer_append(indexer.get(), pack.data(), pack.size(), &progress));
  check_git(git_indexer_commit(indexer.get(), &progress));
  const auto& stem =
      *written_.insert(fmt::format("pack-{}", git_indexer_name(indexer.get()))).first;
  for (const auto* extension : {".pack", ".idx"}) {
    const auto name = stem + extension;
    if (fdatasync(open_plain_file(incoming, name).get()) != 0 ||
        renameat(incoming.descriptor(), name.c_str(), packs_.descriptor(), name.c_str()) != 0)
      fail_to("write", packs_, name);
  }
  if (fsync(packs_.descriptor()) != 0)
    fail_to("write", packs_);
  check_git(git_odb_refresh(database()));
}

Object ObjectStore::read(const ObjectId& id) const {
  return Object{git_new(git_odb_object_free, git_odb_read, database(), id.git())};
}

std::size_t ObjectStore::size_of(const ObjectId& id) const {
  std::size_t size = 0;
  git_object_t type{};
  check_git(git_odb_read_header(&size, &type, database(), id.git()));
  return size;
}

void ObjectStore::compact(const ObjectIds* live, const std::stop_token& stop) {
  value_of(objects_.erase(incoming_name));
  std::map<std::string, std::size_t> sizes;
  for (const auto& name : value_of(packs_.names()))
    if (const auto status = stat_of(packs_, name); status && name.ends_with(".pack"))
      sizes[name.substr(0, name.rfind('.'))] = status->st_size;
  const auto is_small = [](const auto& pack) { return pack.second < small_pack_bytes; };
  const bool joins = std::ranges::count_if(sizes, is_small) > most_small_packs;

  std::vector<std::string> spent;
  for (const auto& pack : sizes) {
    fail_if_stopped(stop);
    const bool joined = joins && is_small(pack);
    const bool indexed = packs_.has(pack.first + ".idx");
    if (indexed && !joined && live == nullptr)
      continue;
    auto ids =
        indexed ? objects_in(packs_.path() / (pack.first + ".idx")) : std::vector<ObjectId>{};
    std::size_t dead_bytes = 0;
    std::erase_if(ids, [&](const ObjectId& id) {
      const bool dead = live != nullptr && !live->contains(id);
      dead_bytes += dead ? size_of(id) : 0;
      return dead;
    });
    if (!joined && !ids.empty() && dead_bytes * dead_share < pack.second)
      continue;
    for (const auto& id : ids) {
      const auto object = read(id);
      append(id, object.type(), object.bytes());
    }
    spent.push_back(pack.first);
  }
  flush();
  for (const auto& name : spent)
    for (const auto* extension : {".idx", ".pack"})
      // A pack is named for its content, so one of them may just have been written again.
      if (!written_.contains(name))
        value_of(packs_.erase(name + extension));
}

} // namespace roomhost::checkpoint
