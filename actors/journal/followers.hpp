#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/protocol/client.hpp>
#include <roomhost/transport/ledger.hpp>

#include <array>

namespace roomhost {

using FollowerKey = std::pair<caf::actor_id, Ticket>;

namespace msg {
struct PageRead {
  FollowerKey follower;
  Result<JournalPage> page;
};
} // namespace msg

/// Those who follow one journal. One that keeps up is given items as they come. One that is behind
/// reads the ledger at its own pace, so it costs the others nothing.
class Followers {
public:
  Followers(Actor& journal, RoomId room, JournalLedger* ledger)
      : journal_{journal}, room_{std::move(room)}, ledger_{ledger} {}

  bool empty() const { return followers_.empty(); }
  void show_tool_names(bool shown) { tool_names_ = shown; }

  /// Nobody is served before this.
  void begin(Seq last);
  /// An entry must be stored, and must follow the last.
  void publish(const JournalItem& item);
  void on_erased();

  void add(const msg::FollowJournal& follow);
  void on_more(const FollowerKey& key);
  void on(msg::PageRead& read);
  /// With no ticket, all of that actor's.
  void remove(const caf::actor_addr& who, std::optional<Ticket> ticket);
  void end_all(const Result<void>& result);

  /// Sends each follower that is ready what it is owed.
  void settle();

private:
  /// One of each for `message` and `thinking`.
  template <class T>
  using ByKind = std::array<T, 2>;

  struct Drafted {
    TurnId turn;
    std::size_t bytes = 0;
  };

  struct Follower {
    msg::Follower actor;
    /// How much it has been sent: of the entries, and of the texts being written.
    Seq place;
    ByKind<Drafted> drafted{};
    /// `owed` is all that it lacks.
    bool live = false;
    std::vector<JournalItem> owed;
    std::size_t owed_bytes = 0;
    bool synced = false;
    bool ready = true;
    bool reading = false;
  };
  using Map = std::map<FollowerKey, Follower>;

  void catch_up(const FollowerKey& key, Follower& follower);
  void go_live(Follower& follower) const;
  void send(Ticket ticket, Follower& follower) const;
  Map::iterator end(Map::iterator follower, const Result<void>& result);

  Actor& journal_;
  RoomId room_;
  JournalLedger* ledger_;
  std::optional<Seq> last_;
  bool tool_names_ = false;
  ByKind<TextDelta> drafts_;
  Map followers_;
};

} // namespace roomhost
