#pragma once

#include "etcd_backend.hpp"
#include "postgres_server.hpp"

#include <roomhost/storage/sqlite/sqlite_store.hpp>

#include <support/files.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <sqlite3.h>

namespace roomhost::test {

/// With `crash`, the change stays in the write-ahead log, as it does when a node is killed.
inline void tamper(const std::filesystem::path& file, const char* script, bool crash) {
  sqlite3* connection = nullptr;
  REQUIRE(sqlite3_open(file.c_str(), &connection) == SQLITE_OK);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, crash ? 1 : 0, nullptr);
  CHECK(sqlite3_exec(connection, script, nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(connection);
}

enum class Backend { sqlite, etcd, postgres };

/// A store with the room `a`, which keeps three turns and is called as if it blocked.
struct StoreFixture {
  explicit StoreFixture(Backend backend = Backend::sqlite) {
    if (backend == Backend::postgres)
      database.emplace();
    if (backend != Backend::sqlite)
      cluster.emplace(loop, database ? database->url() : "");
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

  /// Runs a statement behind the store's back.
  void sql(const char* statement) {
    if (database)
      database->run(statement);
    else
      tamper(folder / "node.db", statement, false);
  }

  /// Takes away what the format with the outbox has added.
  void drop_outbox() {
    store = nullptr;
    sql("DROP TABLE deliveries");
    sql("ALTER TABLE histories DROP COLUMN written");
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
    std::optional<Result<T>> answer;
    const auto keep = [&](Result<T> result) { answer = std::move(result); };
    if constexpr (std::is_invocable_v<Member, Store&, Arguments..., Handler<T>>)
      std::invoke(member, *store, arguments..., keep);
    else if constexpr (std::is_invocable_v<Member, UsageStore&, Arguments..., Handler<T>>)
      std::invoke(member, *store->usage(), arguments..., keep);
    else if constexpr (std::is_invocable_v<Member, Outbox&, Arguments..., Handler<T>>)
      std::invoke(member, *store->outbox(), arguments..., keep);
    else
      std::invoke(member, *store->journal(), arguments..., keep);
    for (loop.restart(); !answer;)
      loop.run_one();
    settle();
    return std::move(*answer);
  }

  Result<void> create(const RoomId& room, const std::string& body = "{}") {
    return ask<void>(&Store::create_room, StoredRoom{room, {body, "/base"}, "hash"});
  }

  std::vector<StoredRoom> rooms() { return *ask<std::vector<StoredRoom>>(&Store::load_rooms); }

  Result<NumberedTurn> number(const RoomId& room, Idempotency idempotency = {}) {
    return ask<NumberedTurn>(&Store::number_turn, room, NewTurn{std::move(idempotency)});
  }

  /// As a room does, it closes the turn too.
  Result<void> end(const RoomId& room, std::uint64_t turn, std::string text = "said") {
    if (auto* journal = store->journal())
      journal->append(room, {.states = {{TurnId{turn}}}}, [](const auto&) {});
    return ask<void>(&Store::save_turn, room,
                     TurnOutcome{TurnId{turn}, TurnStatus::completed, std::move(text)});
  }

  std::vector<StoredTurn> turns(const RoomId& room, std::uint64_t newest = 0,
                                std::size_t count = 100) {
    return ask<TurnPage>(&Store::read_turns, room, TurnId{newest}, PageLimit{count})->turns;
  }

  Result<void> append(std::vector<JournalEntry> entries, std::vector<TurnState> states = {}) {
    return ask<void>(&JournalLedger::append, a,
                     JournalWrite{std::move(entries), std::move(states)});
  }

  JournalPage page(JournalQuery query = {}) {
    return *ask<JournalPage>(&JournalLedger::read_journal, a, query);
  }

  JournalHead head() { return *ask<JournalHead>(&JournalLedger::open_journal, a); }

  const RoomId a{"a"};
  const RoomId b{"b"};
  TempDir folder;
  boost::asio::io_context loop;
  std::optional<PostgresServer> database;
  std::optional<EtcdBackend> cluster;
  std::shared_ptr<Store> store;
};

/// Runs a test once on each backend.
struct EachStore : StoreFixture {
  EachStore() : StoreFixture{GENERATE(Backend::sqlite, Backend::etcd, Backend::postgres)} {}
};

/// The same for those that keep journals.
struct EachJournal : StoreFixture {
  EachJournal() : StoreFixture{GENERATE(Backend::sqlite, Backend::postgres)} {}
};

inline JournalEntry entry(std::uint64_t seq, std::uint64_t turn, std::string_view type = "message",
                          std::string_view more = R"("text":"")") {
  return journal_entry_in(Json::trusted(fmt::format(
      R"({{"seq":{0},"time":"2026-01-01T00:00:{0:02}.000Z","turn":{1},"type":"{2}",{3}}})", seq,
      turn, type, more)));
}

} // namespace roomhost::test
