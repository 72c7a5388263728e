#pragma once

#include "server_process.hpp"

#include <roomhost/storage/etcd/etcd_store.hpp>

namespace roomhost::test {

/// A real etcd on loopback, and the nodes' places in it.
class EtcdBackend {
public:
  /// Unless `database` is empty, turns are kept at that URL.
  EtcdBackend(boost::asio::io_context& loop, std::string database);
  ~EtcdBackend();
  EtcdBackend(const EtcdBackend&) = delete;
  EtcdBackend& operator=(const EtcdBackend&) = delete;

  /// The store of a new node that owns those rooms. The last node's lease ends.
  std::shared_ptr<Store> take_over(const std::vector<RoomId>& rooms, std::size_t turns_kept);

  /// The same, while the last node goes on.
  std::shared_ptr<Store> join(const std::vector<RoomId>& rooms, std::size_t turns_kept);

  /// Frees the room, while its node still takes itself for the owner.
  void release_unnoticed(const RoomId& room);

  /// Gives the room to another owner, which its node does not expect while its lease lasts.
  void depose(const RoomId& room);

  /// As a crash would.
  void stop() { process_.reset(); }
  /// Returns once it answers.
  void start();

private:
  template <class T, class Start>
  Result<T> wait(Start start);

  boost::asio::io_context& loop_;
  std::string database_;
  TempDir folder_;
  const std::array<HeldPort, 2> ports_;
  etcd::Settings settings_;
  std::optional<ServerProcess> process_;
  std::vector<std::shared_ptr<etcd::ClusterView>> nodes_;
};

} // namespace roomhost::test
