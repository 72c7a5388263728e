#pragma once

#include <roomhost/storage/etcd/etcd_store.hpp>

#include <support/files.hpp>

namespace roomhost::test {

/// A real etcd on loopback, and one node's place in it at a time.
class EtcdBackend {
public:
  explicit EtcdBackend(boost::asio::io_context& loop);
  ~EtcdBackend();
  EtcdBackend(const EtcdBackend&) = delete;
  EtcdBackend& operator=(const EtcdBackend&) = delete;

  /// The store of a new node that owns those rooms. The last node's lease ends.
  std::shared_ptr<Store> take_over(const std::vector<RoomId>& rooms, std::size_t turns_kept);

  /// Gives the room to another owner, which its node does not expect while its lease lasts.
  void depose(const RoomId& room);

private:
  template <class T, class Start>
  Result<T> wait(Start start);

  boost::asio::io_context& loop_;
  TempDir folder_;
  etcd::Settings settings_;
  int process_ = 0;
  std::vector<std::shared_ptr<etcd::ClusterView>> nodes_;
};

} // namespace roomhost::test
