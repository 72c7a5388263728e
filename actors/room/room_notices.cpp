#include <roomhost/actors/room/room_notices.hpp>

namespace roomhost {
namespace {

constexpr std::size_t most_notices_of_a_code = 20;
constexpr std::size_t most_equal_notices = 3;

} // namespace

void RoomNotices::add(TurnId turn, std::string_view code, const std::string& detail) {
  const std::pair span{room_.record.generation, turn};
  const auto now = room_.actor.now();
  // Only turns prune a journal, so between them time alone makes no room for more.
  if (std::exchange(span_, span) != span || (turn && now - since_ >= std::chrono::minutes{1})) {
    since_ = now;
    kept_.clear();
  }
  auto& kept = kept_[code];
  if (kept.size() >= most_notices_of_a_code || kept.count(detail) >= most_equal_notices)
    return;
  kept.insert(detail);
  waiting_.push_back({msg::Note{turn, entry::notice(code, detail)}});
  flush();
}

void RoomNotices::store(NewEntry entry, Handler<void> stored) {
  waiting_.push_back({msg::Note{{}, std::move(entry)}, std::move(stored)});
  flush();
}

void RoomNotices::when_stored(Handler<void> stored) {
  waiting_.push_back({std::nullopt, std::move(stored)});
  flush();
}

void RoomNotices::flush() {
  const auto journal = waiting() ? journal_.actor() : msg::Journal{};
  if (!journal)
    return;
  for (auto& [note, stored] : std::exchange(waiting_, {})) {
    if (note)
      room_.actor.tell(journal, std::move(*note));
    if (stored)
      room_.actor.ask(journal, msg::AwaitStored{}, stored);
  }
}

void RoomNotices::drop_waiting(const Error& why) {
  for (const auto& each : std::exchange(waiting_, {}))
    if (each.stored)
      each.stored(why);
}

} // namespace roomhost
