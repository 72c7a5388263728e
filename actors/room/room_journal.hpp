#pragma once

#include <roomhost/actors/journal/journal.hpp>
#include <roomhost/actors/room/context.hpp>

#include <list>

namespace roomhost {

/// A room's hold on its journal's actor. There is one at a time, so there is one writer, and none
/// while the room has no use for it.
class RoomJournal {
public:
  explicit RoomJournal(RoomContext& room) : room_{room} {}
  ~RoomJournal();

  /// Null unless it is open.
  msg::Journal actor() const { return state_ == State::open ? actor_ : msg::Journal{}; }
  bool closed() const { return state_ == State::closed; }
  /// The ledger may have open turns that the room does not know yet.
  bool recovering() const { return state_ == State::opening || recovery_wanted_; }
  /// Something is still to be read from the ledger, or written to it.
  bool busy() const {
    return recovering() || state_ == State::closing || use_.failing || !recoverers_.empty();
  }
  bool followed() const { return !held_.empty() || use_.followed || use_.follows_seen < follows_; }

  /// Opens it if it is closed, and if that or `needed` says so.
  void open_if_wanted(bool needed);
  /// Followers that come while it is not open wait for the next time that it is.
  void follow(msg::FollowJournal follow);
  void leave(const Departure& departure);
  void recover(Promise<void> done);
  /// Answers those who asked for that. For when the turns that were ended are stored.
  void conclude_recovery();
  void update_settings();

  /// Those who wait for it to open.
  void refuse_waiters(const Error& error);
  void close();
  /// It is not opened again until something new asks for that.
  void call_off_recovery();
  /// For a room that is going. `then` runs once the journal has ended too.
  void end(std::vector<TurnOutcome> outcomes, std::function<void(Seq)> then);

  void on(const msg::JournalOpened& opened);
  void on(const msg::JournalUse& use) { use_ = use; }
  void on(const msg::JournalClosed& closed);
  /// Set if it was the journal's actor: whether it died while it was in use.
  std::optional<bool> on_down(const caf::actor_addr& actor);

private:
  enum class State { closed, opening, open, closing };

  struct HeldFollower {
    Client client;
    msg::FollowJournal follow;
  };

  msg::JournalSettings settings() const;
  void recover_later();

  RoomContext& room_;
  State state_ = State::closed;
  msg::Journal actor_;
  std::list<HeldFollower> held_;
  std::uint64_t follows_ = 0;
  msg::JournalUse use_;
  std::list<Promise<void>> recoverers_;
  bool recovery_wanted_ = false;
  bool called_off_ = false;
  Timer retry_{room_.actor};
};

} // namespace roomhost
