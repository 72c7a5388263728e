#include <roomhost/workspace/checkpoints/conversation.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/transport/files/conversations_file.hpp>
#include <roomhost/transport/files/paths.hpp>

#include <fmt/core.h>

#include <fcntl.h>

namespace roomhost::checkpoint {
namespace {

constexpr std::size_t piece_bytes = 32 * kib;
/// The agent can write these folders, and so could fill the store from them.
constexpr std::size_t most_conversation_bytes = 1024 * mib;
constexpr std::size_t most_conversation_files = 100'000;

std::vector<std::string_view> conversation_paths() {
  std::vector<std::string_view> paths{conversations_name};
  for (const auto& kind : agent_kinds())
    paths.insert(paths.end(), kind.conversation.paths.begin(), kind.conversation.paths.end());
  return paths;
}

class Recording {
public:
  Recording(ObjectStore& store, std::string_view last, const StatCache& cache,
            const std::stop_token& stop)
      : store_{store}, cache_{cache}, stop_{stop} {
    for (const auto& [name, node] : entries_of(last))
      known_.emplace(name, node.id);
  }

  void add(const Folder& folder, const std::string& path, std::size_t depth = 0) {
    const auto name = split_path(path).second;
    const auto status = stat_of(folder, name);
    if (!status)
      return;
    bytes_ += S_ISREG(status->st_mode) ? status->st_size : 0;
    if (bytes_ > most_conversation_bytes || ++files_ > most_conversation_files ||
        depth > deepest_folder)
      throw_error({Errc::limit_exceeded,
                   fmt::format("the conversation is too deep, or has over {} MiB or {} files",
                               most_conversation_bytes / mib, most_conversation_files)});
    if (const auto child =
            S_ISDIR(status->st_mode) ? if_found(folder.find_child(name)) : std::nullopt)
      for (const auto& below : value_of(child->names()))
        add(*child, fmt::format("{}/{}", path, below), depth + 1);
    if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode))
      return;
    const auto stamp = cache_.lasting_stamp(*status);
    const auto entry = fmt::format("{} {} {}", status->st_mode, stamp, path);
    const auto known = stamp != 0 ? known_.find(entry) : known_.end();
    add_entry(tree, {entry,
                     {S_IFDIR,
                      known != known_.end() ? known->second : add_pieces(folder, name, *status)}});
  }

  std::string tree;

private:
  ObjectId add_pieces(const Folder& folder, const std::string& name, const FileStat& status) {
    std::string pieces;
    std::size_t count = 0;
    const auto add_piece = [&](std::string_view bytes) {
      fail_if_stopped(stop_);
      add_entry(pieces, {fmt::format("{:05}", count++),
                         {GIT_FILEMODE_BLOB, store_.add(GIT_OBJECT_BLOB, bytes)}});
    };
    if (S_ISLNK(status.st_mode)) {
      add_piece(link_target(folder, name).value_or("."));
    } else if (const auto file = open_plain_file(folder, name)) {
      const std::size_t size = status.st_size;
      for (std::size_t offset = 0; offset < size; offset += piece_bytes)
        add_piece(read_bytes(file, offset, std::min(piece_bytes, size - offset)));
    }
    return store_.add(GIT_OBJECT_TREE, pieces);
  }

  ObjectStore& store_;
  const StatCache& cache_;
  const std::stop_token& stop_;
  std::unordered_map<std::string_view, ObjectId> known_;
  std::size_t bytes_ = 0;
  std::size_t files_ = 0;
};

/// `adapt` may change a file's first piece, and says whether the file is wanted.
void write_conversation(
    const Folder& room_folder, const ObjectStore& store, const ObjectId& conversation,
    const std::function<bool(const std::string& path, std::string& head)>& adapt) {
  const auto tree = store.read(conversation);
  const auto files = entries_of(tree.bytes());
  auto written_at = std::time(nullptr) - std::ssize(files);
  for (const auto& [entry, node] : files) {
    const auto space = entry.find(' ');
    const auto mode = static_cast<mode_t>(whole_number(entry.substr(0, space)).value_or(0));
    const std::string path{entry.substr(entry.find(' ', space + 1) + 1)};
    const auto list = store.read(node.id);
    const auto pieces = entries_of(list.bytes());
    std::string head{pieces.empty() ? "" : store.read(pieces.front().node.id).bytes()};
    if (!adapt(path, head))
      continue;
    const auto [parent, name] = split_path(path);
    const auto folder = value_of(room_folder.make(parent));
    if (S_ISLNK(mode)) {
      create_link(folder, name, head);
      continue;
    }
    const auto file = create_file(folder, name, mode);
    value_of(write_all(file, head, path));
    for (std::size_t i = 1; i < pieces.size(); ++i)
      value_of(write_all(file, store.read(pieces[i].node.id).bytes(), path));
    // OMP goes on with the session that was written last, and names each for the time it began.
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {written_at++, 0}}};
    if (futimens(file.get(), times.data()) != 0)
      fail_to("write", folder, name);
  }
}

} // namespace

ObjectId record_conversation(const Folder& room_folder, ObjectStore& store, const ObjectId& last,
                             const StatCache& cache, const std::stop_token& stop) {
  const auto known = last ? std::optional{store.read(last)} : std::nullopt;
  Recording recording{store, known ? known->bytes() : "", cache, stop};
  for (const auto path : conversation_paths())
    if (const auto parent = if_found(room_folder.find(split_path(path).first)))
      recording.add(*parent, std::string{path});
  return store.add(GIT_OBJECT_TREE, recording.tree);
}

void restore_conversation(const Folder& room_folder, const ObjectStore& store,
                          const ObjectId& conversation) {
  for (const auto path : conversation_paths())
    if (const auto parent = if_found(room_folder.find(split_path(path).first)))
      value_of(parent->erase(split_path(path).second));
  write_conversation(room_folder, store, conversation, [](auto&, auto&) { return true; });
}

void copy_conversation(const Folder& room_folder, const ObjectStore& store,
                       const ObjectId& conversation, const std::string& from,
                       const std::string& to) {
  write_conversation(
      room_folder, store, conversation, [&](const std::string& path, std::string& head) {
        for (const auto& kind : agent_kinds()) {
          const auto& [paths, relocate] = kind.conversation;
          if (relocate == nullptr ||
              std::ranges::none_of(paths, [&](auto own) { return is_within(path, own); }))
            continue;
          ForkedFile file{from, to, path, head};
          relocate(file);
          return true;
        }
        return path == conversations_name;
      });
}

} // namespace roomhost::checkpoint
