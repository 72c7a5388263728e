// What the PostgreSQL store does about other owners, and about a database that fails.

#include "usage_fixture.hpp"

#include <roomhost/storage/postgres/postgres_store.hpp>

using namespace roomhost;
using test::entry;

namespace {

struct OnPostgres : test::StoreFixture {
  OnPostgres() : StoreFixture{test::Backend::postgres} {}

  /// Every deletion of a history fails until `allow_deletions`, as if the node died before it.
  void refuse_deletions() const {
    database->run("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
                  " AS 'BEGIN RAISE EXCEPTION ''no''; END'");
    database->run("CREATE TRIGGER refuse BEFORE DELETE ON histories EXECUTE FUNCTION refuse()");
  }
  void allow_deletions() const { database->run("DROP TRIGGER refuse ON histories"); }
};

} // namespace

TEST_CASE_METHOD(OnPostgres, "an owner that has not heard of its successor cannot write", "[J1]") {
  REQUIRE(number(a));
  REQUIRE(append({entry(1, 1)}));
  cluster->release_unnoticed(a);
  const auto old = std::exchange(store, cluster->join({a}, 3));
  CHECK(head().last.value == 1);

  const auto successor = std::exchange(store, old);
  CHECK(append({entry(2, 1, "thinking")}).error().code == Errc::unavailable);
  CHECK(number(a).error().code == Errc::unavailable);
  CHECK(end(a, 1).error().code == Errc::unavailable);
  CHECK(test::record(*this, a, {}).error().code == Errc::unavailable);
  CHECK(ask<void>(&JournalLedger::erase_journal, a).error().code == Errc::unavailable);
  CHECK(ask<void>(&Store::delete_room, a).error().detail == "another node has taken the room");
  CHECK(page().entries.size() == 1);

  // Nor into a new room with that id.
  store = successor;
  REQUIRE(ask<void>(&Store::delete_room, a));
  REQUIRE(create(a));
  store = old;
  CHECK(append({entry(1, 1)}).error().code == Errc::unavailable);
}

TEST_CASE_METHOD(OnPostgres, "a node that owns nothing reads but does not write", "[J1]") {
  REQUIRE(number(a));
  REQUIRE(append({entry(1, 1)}));
  store = cluster->join({}, 3);
  CHECK(page().entries.size() == 1);
  CHECK(turns(a).size() == 1);
  CHECK(append({entry(2, 1)}).error().code == Errc::unavailable);
}

TEST_CASE_METHOD(OnPostgres, "what a deletion left behind is erased or replaced", "[P5]") {
  REQUIRE(number(a));
  REQUIRE(append({entry(1, 1)}));
  REQUIRE(test::record(*this, a, {.usage = {.input = 7}}));
  refuse_deletions();
  REQUIRE(ask<void>(&Store::delete_room, a));
  allow_deletions();
  REQUIRE(database->run("SELECT count(*) FROM entries") == 1);
  reopen();
  if (GENERATE(false, true)) {
    REQUIRE(create(a));
    CHECK(head().last.value == 0);
  } else {
    dynamic_cast<postgres::ClusterStore&>(*store).finish_deletions();
    while (database->run("SELECT count(*) FROM histories") != 0)
      settle();
  }
  CHECK(database->run("SELECT count(*) FROM entries") == 0);
  CHECK(database->run("SELECT count(*) FROM requests") == 0);
  CHECK(database->run("SELECT count(*) FROM usage_rows WHERE key = 'totals/a'") == 0);
}

TEST_CASE_METHOD(OnPostgres, "a database that restarts costs nothing that was stored", "[J1]") {
  REQUIRE(append({entry(1, 1)}));
  database->stop();
  database->start();
  CHECK(append({entry(2, 1)}));

  database->stop();
  CHECK(append({entry(3, 1)}).error().code == Errc::storage_failed);
  CHECK(ask<Generation>(&Store::next_generation, a, Generation{}));
  database->start();
  while (!append({entry(3, 1)})) {
  }
  CHECK(page().entries.size() == 3);
}

TEST_CASE_METHOD(OnPostgres, "a database of version 1 is upgraded, and its turns count", "[S4]") {
  test::check_upgrade_counts_turns(*this, [&] {
    database->run("DROP TABLE usage_rows");
    database->run("UPDATE identity SET version = 1");
  });
}

TEST_CASE_METHOD(OnPostgres, "an etcd that went back to a backup is not fenced out") {
  database->run("UPDATE histories SET fence = 1000000");
  REQUIRE(append({entry(1, 1)}).error().code == Errc::unavailable);
  reopen();
  CHECK(append({entry(1, 1)}));
}
