#pragma once

#include <roomhost/storage/etcd/format.hpp>
#include <roomhost/storage/etcd/session.hpp>

#include <unordered_map>

namespace roomhost::etcd {

/// A node's place in its cluster, and what it knows of the rest. Asking it touches no network.
class ClusterView {
public:
  /// Each may be empty.
  struct Listener {
    /// In order of id, and in place of all that was told before.
    std::function<void(std::vector<StoredRoom>)> on_rooms;
    std::function<void(StoredRoom)> on_room;
    std::function<void(const RoomId&)> on_room_deleted;
    std::function<void(LeaseId)> on_member_gone;
    std::function<void(const Error&)> on_lease_lost;
  };

  ClusterView(boost::asio::io_context& loop, Settings settings);

  void set_listener(Listener listener) { listener_ = std::move(listener); }

  /// Checks the format, reads the cluster unless that is done, and does `Session::join`.
  void join(Member self, std::chrono::seconds lease, const std::string& format, Handler<void> done);
  /// No handler is called after this.
  void stop();

  Client& client() { return client_; }
  Mirror& mirror() { return mirror_; }
  Session& session() { return session_; }

  const std::map<LeaseId, Member>& members() const { return members_; }
  /// Null if it has none. Valid until the loop runs again.
  const Member* owner(const RoomId& room) const;
  std::size_t rooms_owned_by(LeaseId member) const;

private:
  void replace(const std::vector<Entry>& entries);
  void apply(const Entry& entry);
  void set_owner(const RoomId& room, LeaseId lease);
  void remove_member(LeaseId lease);
  void compare_members(std::size_t in_etcd);

  Listener listener_;
  Client client_;
  Mirror mirror_;
  Session session_;
  std::map<LeaseId, Member> members_;
  std::unordered_map<RoomId, LeaseId> owners_;
  std::unordered_map<LeaseId, std::size_t> loads_;
  bool members_differed_ = false;
};

} // namespace roomhost::etcd
