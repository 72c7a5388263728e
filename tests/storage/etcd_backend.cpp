#include "etcd_backend.hpp"

#include <roomhost/storage/postgres/postgres_store.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <csignal>

namespace roomhost::test {

template <class T, class Start>
Result<T> EtcdBackend::wait(Start start) {
  std::optional<Result<T>> result;
  start([&](Result<T> outcome) { result = std::move(outcome); });
  for (loop_.restart(); !result;)
    loop_.run_one();
  return std::move(*result);
}

EtcdBackend::EtcdBackend(boost::asio::io_context& loop, std::string database)
    : loop_{loop}, database_{std::move(database)} {
  start();
}

void EtcdBackend::start() {
  const auto url = fmt::format("http://127.0.0.1:{}", ports_[0].number());
  settings_.endpoints = {*HttpUrl::parse(url)};
  const auto command = fmt::format(
      "exec etcd --listen-client-urls {0} --advertise-client-urls {0} "
      "--listen-peer-urls {1} --initial-advertise-peer-urls {1} --initial-cluster default={1} "
      "--heartbeat-interval 10 --election-timeout 100",
      url, fmt::format("http://127.0.0.1:{}", ports_[1].number()));
  process_.emplace(folder_.path(), command, SIGKILL);
  etcd::Client client{loop_, settings_};
  const etcd::Effort while_it_runs{.wanted = [this] { return process_->running(); }};
  const auto answered = wait<etcd::Outcome>(
      [&](auto done) { client.commit(etcd::Transaction{}.get({"-"}), done, while_it_runs); });
  INFO(process_->log());
  REQUIRE(answered);
}

EtcdBackend::~EtcdBackend() {
  for (const auto& node : nodes_)
    node->stop();
  loop_.poll();
}

std::shared_ptr<Store> EtcdBackend::take_over(const std::vector<RoomId>& rooms,
                                              std::size_t turns_kept) {
  if (!nodes_.empty())
    REQUIRE(
        wait<void>([&](auto done) { nodes_.back()->session().leave(true, [done] { done({}); }); }));
  return join(rooms, turns_kept);
}

std::shared_ptr<Store> EtcdBackend::join(const std::vector<RoomId>& rooms, std::size_t turns_kept) {
  const auto node = nodes_.emplace_back(std::make_shared<etcd::ClusterView>(loop_, settings_));
  auto store = etcd::make_store(node, turns_kept);
  Result<std::string> format = etcd::plain_format;
  if (!database_.empty()) {
    const auto with_database = postgres::make_store(node, database_, turns_kept);
    format = wait<std::string>([&](auto done) { with_database->bind(done); });
    store = with_database;
  }
  INFO((format ? "" : format.error().detail));
  REQUIRE(format);
  REQUIRE(wait<void>([&](auto done) { node->join({}, std::chrono::minutes{5}, *format, done); }));
  for (const auto& room : rooms)
    REQUIRE(*wait<bool>([&](auto done) { node->session().own(room, done); }));
  return store;
}

void EtcdBackend::release_unnoticed(const RoomId& room) {
  const auto step = etcd::Transaction{}.erase({etcd::layout::owners + room.value});
  REQUIRE(wait<etcd::Outcome>([&](auto done) { nodes_.back()->client().commit(step, done); }));
}

void EtcdBackend::depose(const RoomId& room) {
  release_unnoticed(room);
  const auto step = etcd::Transaction{}.put(etcd::layout::owners + room.value, {});
  REQUIRE(wait<etcd::Outcome>([&](auto done) { nodes_.back()->client().commit(step, done); }));
}

} // namespace roomhost::test
