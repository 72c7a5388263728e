#pragma once

#include <roomhost/actors/room/room_journal.hpp>

namespace roomhost {

/// Puts what the relay and the proxies have to say into the journal. A program can cause any number
/// of these, so only the first few of each minute, or of each turn, are kept.
class RoomNotices {
public:
  RoomNotices(RoomContext& room, RoomJournal& journal) : room_{room}, journal_{journal} {}

  /// `turn` is zero while none runs.
  void add(TurnId turn, std::string_view code, const std::string& detail);
  /// An entry of the room's own, which is never left out. `stored` is called in the room's actor.
  void store(NewEntry entry, Handler<void> stored);
  /// Calls `stored` once the ledger has all that the journal was given.
  void when_stored(Handler<void> stored);
  /// Some wait for the journal to open.
  bool waiting() const { return !waiting_.empty(); }
  void flush();
  void drop_waiting(const Error& why);

private:
  struct Waiting {
    std::optional<msg::Note> note;
    /// May be empty.
    Handler<void> stored;
  };

  RoomContext& room_;
  RoomJournal& journal_;
  std::vector<Waiting> waiting_;

  /// What the counts are for.
  std::pair<Generation, TurnId> span_;
  Time since_;
  /// The details that were kept, by code.
  std::map<std::string_view, std::multiset<std::string>> kept_;
};

} // namespace roomhost
