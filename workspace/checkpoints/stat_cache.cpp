#include <roomhost/workspace/checkpoints/stat_cache.hpp>

#include <fcntl.h>

// The file has, for each folder, a `Header`, its path, its tree and its stamps. Then come the id of
// the checkpoint, and a hash of all that, since it is not synced.

namespace roomhost::checkpoint {
namespace {

constexpr const char* cache_name = "stat-cache";
/// File systems that keep only whole seconds may keep only the even ones.
constexpr std::time_t coarsest_tick = 2;

struct Header {
  std::uint64_t rules;
  std::uint32_t path_bytes;
  std::uint32_t tree_bytes;
  std::uint32_t stamp_bytes;
  ObjectId id;
};
static_assert(std::has_unique_object_representations_v<Header>);

std::string cache_seal(std::string_view content, const ObjectId& checkpoint) {
  const auto hash = std::hash<std::string_view>{}(content);
  return std::string{checkpoint.raw()}.append(reinterpret_cast<const char*>(&hash), sizeof hash);
}

std::string_view take_front(std::string_view& bytes, std::size_t count) {
  const auto front = bytes.substr(0, count);
  bytes.remove_prefix(front.size());
  return front;
}

} // namespace

StatCache::StatCache(const Folder& room_store, const ObjectId& last) : room_store_{room_store} {
  FileStat touched{};
  if (futimens(room_store.descriptor(), nullptr) != 0 ||
      fstat(room_store.descriptor(), &touched) != 0)
    fail_to("write", room_store);
  began_ = touched.st_ctim;
  saved_ = read_plain_file(room_store, cache_name, std::string{}.max_size()).value_or("");
  next_.reserve(saved_.size() + saved_.size() / 8);
  std::string_view rest = saved_;
  auto content = take_front(rest, saved_.size() - cache_seal({}, last).size());
  if (rest != cache_seal(content, last))
    return;
  for (Header header{}; content.size() >= sizeof header;) {
    std::memcpy(&header, take_front(content, sizeof header).data(), sizeof header);
    const auto path = take_front(content, header.path_bytes);
    folders_[path] = {take_front(content, header.tree_bytes), header.id, header.rules,
                      take_front(content, header.stamp_bytes)};
  }
}

StatCache::Known StatCache::find(std::string_view folder) const {
  const auto found = folders_.find(folder);
  return found == folders_.end() ? Known{} : found->second;
}

std::uint64_t StatCache::lasting_stamp(const FileStat& status) const {
  const auto& changed = status.st_ctim;
  const auto margin = changed.tv_nsec == 0 ? coarsest_tick : 0;
  const bool earlier = std::pair{changed.tv_sec + margin, changed.tv_nsec} <
                       std::pair{began_.tv_sec, began_.tv_nsec};
  return earlier ? stamp_of(status) : 0;
}

void StatCache::add(std::string_view folder, const Known& known) {
  const auto size = [](std::string_view bytes) { return static_cast<std::uint32_t>(bytes.size()); };
  const Header header{known.rules, size(folder), size(known.tree), size(known.stamps), known.id};
  next_.append(reinterpret_cast<const char*>(&header), sizeof header);
  next_.append(folder).append(known.tree).append(known.stamps);
}

void StatCache::save(const ObjectId& checkpoint) {
  next_ += cache_seal(next_, checkpoint);
  if (next_ != saved_)
    value_of(room_store_.write(cache_name, next_));
}

} // namespace roomhost::checkpoint
