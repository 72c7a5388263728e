#pragma once

#include "etcd_backend.hpp"

#include <roomhost/storage/sqlite/sqlite_store.hpp>

#include <support/files.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>

namespace roomhost::test {

/// A store with the room `a`, which keeps three turns and is called as if it blocked.
struct StoreFixture {
  explicit StoreFixture(bool on_etcd = false) {
    if (on_etcd)
      cluster.emplace(loop);
    reopen();
    REQUIRE(create(a));
  }

  Result<std::shared_ptr<Store>> open() {
    return cluster ? cluster->take_over({a, b}, 3) : open_sqlite_store(loop, folder.path(), 3);
  }

  void reopen() {
    store = nullptr;
    auto opened = open();
    INFO((opened ? "" : opened.error().detail));
    REQUIRE(opened);
    store = *opened;
  }

  /// These complete after all that came before.
  void settle() {
    int awaited = 3;
    store->load_rooms([&](const auto&) { --awaited; });
    for (const auto& room : {a, b})
      store->read_turns(room, {}, PageLimit{1}, [&](const auto&) { --awaited; });
    for (loop.restart(); awaited > 0;)
      loop.run_one();
  }

  template <class T, class Member, class... Arguments>
  Result<T> ask(Member member, Arguments... arguments) {
    Result<T> answer = Error{Errc::internal, "never answered"};
    ((*store).*member)(arguments..., [&](Result<T> result) { answer = std::move(result); });
    settle();
    return answer;
  }

  Result<void> create(const RoomId& room, const std::string& body = "{}") {
    return ask<void>(&Store::create_room, StoredRoom{room, {body, "/base"}, "hash"});
  }

  std::vector<StoredRoom> rooms() { return *ask<std::vector<StoredRoom>>(&Store::load_rooms); }

  Result<NumberedTurn> number(const RoomId& room, Idempotency idempotency = {}) {
    return ask<NumberedTurn>(&Store::number_turn, room, NewTurn{std::move(idempotency)});
  }

  Result<void> end(const RoomId& room, std::uint64_t turn, std::string text = "said") {
    return ask<void>(&Store::save_turn, room,
                     TurnOutcome{TurnId{turn}, TurnStatus::completed, std::move(text)});
  }

  std::vector<StoredTurn> turns(const RoomId& room, std::uint64_t newest = 0,
                                std::size_t count = 100) {
    return ask<TurnPage>(&Store::read_turns, room, TurnId{newest}, PageLimit{count})->turns;
  }

  const RoomId a{"a"};
  const RoomId b{"b"};
  TempDir folder;
  boost::asio::io_context loop;
  std::optional<EtcdBackend> cluster;
  std::shared_ptr<Store> store;
};

/// Runs a test once on SQLite and once on etcd.
struct EachStore : StoreFixture {
  EachStore() : StoreFixture{GENERATE(false, true)} {}
};

} // namespace roomhost::test
