#pragma once

#include <roomhost/actors/room/listeners.hpp>
#include <roomhost/actors/room/room_journal.hpp>
#include <roomhost/actors/world_messages.hpp>

#include <list>

namespace roomhost {

/// Those who wait for a room to have released everything, and the erasing that some of them asked
/// for. However many join, there is one close and one outcome.
class Retirement {
public:
  Retirement(RoomContext& room, Listeners& listeners, RoomJournal& journal)
      : room_{room}, listeners_{listeners}, journal_{journal} {}
  ~Retirement();

  void join(const msg::Retire& request, Promise<void> done);
  /// A waiter that leaves only stops waiting.
  void leave(const Departure& departure);
  void answer(const Result<void>& outcome);

  /// A removal ends the room's watches and listeners. One that comes while it is under way is for
  /// the room that was put since, and so is held back until then.
  void admit(msg::Watch watch);
  void admit(msg::Listen listen);
  /// The ledger's record of the room is to be deleted, or left to another host. Until that is done,
  /// nothing new may be added to it.
  bool closes_journal() const { return removing_ || suspending_; }

  /// For a room that holds nothing: erases the conversation and the ledger's record if that is
  /// wanted, and then answers. Says whether it is over, so that the next generation may start.
  bool conclude();
  /// The close left nothing behind, but the waiters must hear of this.
  void note(std::optional<Error> error) { failure_ = std::move(error); }
  /// For a reset, the journal must be open.
  bool needs_journal() const { return erase_journal_ && !removing_; }
  void on_journal_failed(const Error& error);
  void on_erased(const Result<void>& result);

private:
  struct Waiter {
    Client client;
    Promise<void> done;
  };

  struct HeldBack {
    Client client;
    std::variant<msg::Watch, msg::Listen> message;
  };

  void let_in();
  void erase_folders(std::vector<std::filesystem::path> folders) const;
  bool conclude_journal();

  RoomContext& room_;
  Listeners& listeners_;
  RoomJournal& journal_;
  std::list<Waiter> waiters_;
  std::list<HeldBack> held_back_;
  std::optional<Error> failure_;
  bool erase_wanted_ = false;
  bool erase_journal_ = false;
  bool suspending_ = false;
  bool erase_sign_ins_ = false;
  bool removing_ = false;
  /// Unlike a removal, it is not called off when a close fails.
  bool forgetting_ = false;
  bool erasing_ = false;
  /// The ledger has been asked to delete the room.
  bool deleted_ = false;
};

} // namespace roomhost
