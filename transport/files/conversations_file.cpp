#include <roomhost/transport/files/conversations_file.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/transport/files/folder.hpp>

#include <fcntl.h>

namespace roomhost {
namespace {

constexpr std::size_t most_record_bytes = 64 * kib;

Result<Folder> find_room(const std::filesystem::path& state_dir,
                         const std::filesystem::path& room) {
  const auto state = Folder::open(state_dir);
  return state ? state->find(room) : state.error();
}

/// A room that has only ever had one kind, which finds its conversation by itself, has no file.
Conversations unrecorded(const Folder& room) {
  std::error_code absent;
  for (const auto& kind : agent_kinds())
    if (!kind.sessions_folder.empty() &&
        !std::filesystem::is_empty(room.path() / kind.sessions_folder, absent) && !absent)
      return {std::string{kind.name}};
  return {};
}

} // namespace

Result<Conversations> read_conversations_file(const std::filesystem::path& state_dir,
                                              const std::filesystem::path& room) {
  const auto folder = find_room(state_dir, room);
  if (!folder)
    return Error{Errc::storage_failed, folder.error().detail, folder.error().retryable};
  const Descriptor file{openat(folder->descriptor(), conversations_name,
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  if (!file && is_shortage(errno))
    return storage_error("read", folder->path() / conversations_name, errno);
  std::string text(file ? most_record_bytes : 0, '\0');
  text.resize(std::max<ssize_t>(file ? ::read(file.get(), text.data(), text.size()) : 0, 0));
  const auto record = Json::parse(std::move(text));
  if (!record)
    return unrecorded(*folder);
  Conversations conversations{(*record)["lastKind"].string()};
  for (const auto& [kind, session] : (*record)["sessions"].members())
    conversations.sessions[kind.string()] = {session["id"].string(),
                                             session["instructions"].string()};
  return conversations;
}

Result<void> write_conversations_file(const std::filesystem::path& state_dir,
                                      const std::filesystem::path& room,
                                      const Conversations& conversations) {
  const auto folder = find_room(state_dir, room);
  if (!folder)
    return Error{Errc::storage_failed, folder.error().detail, folder.error().retryable};
  JsonObject sessions;
  for (const auto& [kind, session] : conversations.sessions)
    sessions.add(kind,
                 JsonObject{}.add("id", session.id).add("instructions", session.instructions));
  JsonObject record;
  record.add("lastKind", conversations.last_kind).add("sessions", sessions);
  return folder->replace(conversations_name, record.take());
}

} // namespace roomhost
