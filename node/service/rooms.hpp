#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/node/service/change_queue.hpp>
#include <roomhost/node/service/folders.hpp>
#include <roomhost/node/service/log.hpp>
#include <roomhost/storage/store.hpp>
#include <roomhost/transport/blocking_pool.hpp>

#include <set>
#include <unordered_set>

namespace roomhost::serve {

/// What the config says about every room.
struct RoomDefaults {
  std::shared_ptr<const RoomSettings> settings;
  /// What a relative path in a new spec resolves against.
  std::filesystem::path base;
  std::size_t max_rooms = 0;
  std::optional<std::filesystem::path> workspace_root;
};

/// One credential's right to one room. It is stopped when the token is replaced or the room is
/// deleted, and equals no grant of another credential, of another room or of a room made again.
using Grant = std::stop_token;

/// The number before the first id of a stream of events that begins now. Ids count on from the
/// clock's microseconds, so they keep rising when a stream begins again.
std::uint64_t new_event_origin();

/// Whether the model can run commands and read files as the node's own user.
bool runs_unconfined(const RoomSettings& settings);

/// What only the node knows of a room. Its state is the host's.
struct Room {
  /// As the store had it when it was last read.
  StoredRoom stored;
  /// What its spec reads as under today's config. Null while the host does not know the room.
  std::unique_ptr<Result<std::shared_ptr<const RoomSettings>>> read;
  std::uint64_t event_origin = new_event_origin();
  /// Each is made when it is first needed.
  std::stop_source admin_grants{std::nostopstate};
  std::stop_source token_grants{std::nostopstate};

  Grant grant(bool admin);
  /// Null unless the host knows the room, and its spec is usable.
  const RoomSettings* settings() const { return read && *read ? (**read).get() : nullptr; }
};

struct PutOptions {
  /// Fail with `already_exists` rather than replace a spec.
  bool only_if_new = false;
  /// A value that is the mask of the stored one stands for it.
  bool keep_secrets = false;
};

/// In a cluster: makes this node the room's owner, for as long as the result is kept.
using RoomOwner = std::function<void(const RoomId&, Handler<std::shared_ptr<const void>>)>;

struct ForkOrder {
  RoomId parent;
  RoomId id;
  std::string workspace;
  std::optional<TurnId> turn;
  /// Over the parent's. May be absent.
  Json spec;
  RoomOwner own;
};

struct NewFork {
  std::string token;
  TurnId turn;
};

/// Unlike `Labels`, it can have two values for one name.
using LabelSet = std::set<Labels::value_type>;

/// Looks for the first rooms, in order of id, that have all of some labels.
struct RoomSearch {
  RoomId after;
  std::size_t count = 0;
  LabelSet labels;
  /// Once this says no, the search ends with no answer.
  std::function<bool()> wanted;
  std::function<void(std::vector<RoomId>)> done;
  std::vector<RoomId> found;
};

/// The node's rooms. A change is acknowledged only once it is in the store, and nothing that reads
/// them touches the store.
class Rooms {
public:
  struct Parts {
    boost::asio::io_context& loop;
    Host& host;
    Store& store;
    ChangeQueue& changes;
    const WorkspaceRules& rules;
    Log& log;
    std::filesystem::path state_dir;
  };

  explicit Rooms(Parts parts) : parts_{std::move(parts)}, pool_{parts_.loop} {}

  /// Existing rooms take these with their next generation.
  void set_defaults(RoomDefaults defaults);
  /// Reads no spec, so a restart takes no longer for large ones: see `make_known`.
  void restore(std::vector<StoredRoom> stored);
  /// Gives a restored room to the host, unless that is done. It must come before any work.
  void make_known(Room& room);
  /// The same, and then the host takes up the turns that the store has open. Requests that follow
  /// need not wait for `done`.
  void recover(const RoomId& id, Handler<void> done);
  /// Refuses what this node's store cannot keep.
  Result<void> check_storable(const RoomSettings& settings) const;

  /// Valid until the loop runs again.
  Room* find(const RoomId& id);
  std::size_t size() const { return rooms_.size(); }
  /// A long one lets requests be served in between.
  void search(RoomSearch search);
  bool any_has_token(const std::string& hash) const { return token_hashes_.contains(hash); }

  /// Yields the token of a room that is new, and nothing for one whose spec was replaced.
  void put(RoomId id, std::string body, PutOptions options,
           Handler<std::optional<std::string>> done);
  void fork(ForkOrder order, Handler<NewFork> done);
  void remove(RoomId id, Handler<void> done);
  void rotate_token(RoomId id, Handler<std::string> done);
  Operation status(const RoomId& id, Handler<RoomStatus> done);

  // -- For a store that other nodes change too ----------------------------------------------------

  /// Takes the room as the store now has it. `owned` means that it may be running here.
  void mirror(StoredRoom stored, bool owned);
  /// The same for all rooms, in order of id. Any other is dropped.
  void mirror_all(std::vector<StoredRoom> stored, const std::function<bool(const RoomId&)>& owned);
  /// The store no longer has the room.
  void drop(const RoomId& id);
  /// Takes an idle room from the host, as if nobody had asked about it yet.
  void forget(const RoomId& id);
  /// Ends whatever any credential has open in the room.
  void revoke_grants(const RoomId& id);

private:
  std::vector<RoomId> ids_after(const RoomId& cursor, std::size_t count) const;
  void check_workspace(RoomStatus status, const Handler<RoomStatus>& done);
  void set_token_hash(Room& room, std::string hash);
  Result<RoomSpec> read_spec(const RoomId& id, const StoredSpec& spec) const;
  Room& adopt(StoredRoom stored);
  void install(Room& room, SpecChange change);
  void reinstall_after(const RoomId& cursor);
  void create(const RoomId& id, StoredSpec spec, const Handler<std::optional<std::string>>& done);
  void replace(const RoomId& id, StoredSpec spec, const Handler<std::optional<std::string>>& done);
  Result<void> check_room_count() const;
  void make_fork(const ForkOrder& order, const Handler<NewFork>& done);
  void store_fork(const RoomId& id, const StoredSpec& spec, const Forked& forked,
                  const Handler<NewFork>& done);
  void reinstall(const RoomId& id, SpecChange change);
  void note(LogLevel level, std::string message, const RoomId& id);
  void warn_if_unconfined(const Room& room);

  Parts parts_;
  BlockingPool pool_;
  RoomDefaults defaults_;
  std::map<RoomId, Room> rooms_;
  /// Views of the rooms' own.
  std::unordered_set<std::string_view> token_hashes_;
  std::size_t being_created_ = 0;
};

Error no_such_room(const RoomId& id);
Error room_exists(const RoomId& id);

} // namespace roomhost::serve
