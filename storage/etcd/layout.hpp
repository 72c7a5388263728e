#pragma once

#include <roomhost/storage/etcd/wire.hpp>
#include <roomhost/storage/store.hpp>

// Where a cluster keeps what, and how. Every node mirrors all that is under `live`.

namespace roomhost::etcd {

/// One membership of a node in the cluster. It ends with its lease.
struct Member {
  LeaseId lease;
  std::string url;
  /// What another node must show it. It is new with each lease.
  std::string key;
  /// How many live rooms it is meant for.
  std::size_t capacity = 1;
  /// It takes no new room.
  bool leaving = false;
};

namespace layout {

inline const std::string format_key = "/roomhost/format";

inline const std::string live = "/roomhost/v1/live/";
/// Written with every change under `live`, so that its revision tells how far a mirror must get.
inline const std::string head = live + "head";
inline const std::string nodes = live + "nodes/";
inline const std::string owners = live + "owners/";
inline const std::string claims = live + "claims/";
inline const std::string rooms = live + "rooms/";

/// Comes before each key of `usage_rows`.
inline const std::string usage = "/roomhost/v1/usage/";
std::string usage_total(const RoomId& room);

/// The folder of all the keys below.
std::string history(const RoomId& room);
std::string last_turn(const RoomId& room);
std::string turns(const RoomId& room);
/// The newest turn has the lowest key, because etcd can stop a read early only in that order.
std::string turn(const RoomId& room, TurnId turn);
/// Holds the number of the turn that has this idempotency key.
std::string turn_with_key(const RoomId& room, std::string_view key);

std::string encode(const Member& member);
std::string encode(const StoredRoom& room);
std::string encode(const StoredTurn& turn);

Member member_in(const Entry& entry);
StoredRoom room_in(const Entry& entry);
StoredTurn turn_in(const Entry& entry);
TurnId number_in(const Entry& entry);

} // namespace layout
} // namespace roomhost::etcd
