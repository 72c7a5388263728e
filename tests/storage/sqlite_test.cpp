// What the SQLite store does with its files.

#include "usage_fixture.hpp"

#include <roomhost/messages/text.hpp>

#include <sqlite3.h>

#include <fstream>
#include <map>

using namespace roomhost;
using test::StoreFixture;
using test::tamper;

namespace {

std::map<std::string, std::string> files_in(const test::TempDir& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder.path()})
    files[entry.path().filename()] = test::read_file(entry);
  return files;
}

void check_refused(StoreFixture& fixture, const std::string& cause) {
  const auto before = files_in(fixture.folder);
  const auto opened = fixture.open();
  REQUIRE_FALSE(opened);
  CHECK(opened.error().code == Errc::storage_failed);
  CHECK_THAT(opened.error().detail, Catch::Contains(cause));
  const bool untouched = files_in(fixture.folder) == before;
  CHECK(untouched);
}

/// format-1/ is what `roomhost serve` of commit 67c3155 left. It made the rooms a and b, ran a turn
/// in a with the key "first", and was restarted. It ran a second turn, and got SIGKILL while a
/// third was in a tool call and a fourth was queued. The last three are only in the log.
struct Format1 : StoreFixture {
  Format1() {
    const auto kept = test::source_path("tests/storage/format-1");
    lay_out(test::read_file(kept / "node.db"), test::read_file(kept / "node.db-wal"));
  }

  void lay_out(const std::string& database, const std::string& log) {
    store = nullptr;
    folder.write("node.db", database);
    folder.write("node.db-wal", log);
  }

  void check_upgraded() {
    reopen();
    const auto loaded = rooms();
    REQUIRE(loaded.size() == 2);
    CHECK(loaded[0].generation.value == 2);
    CHECK(loaded[0].token_hash.starts_with("7d7b7377"));
    CHECK(loaded[1].spec.body.ends_with(R"(/workspaces/b"})"));
    const auto found = turns(a);
    REQUIRE(found.size() == 4);
    CHECK(found[0].outcome["error"]["code"].equals("unavailable"));
    CHECK(found[1].outcome["error"]["code"].equals("unavailable"));
    CHECK(found[2].outcome["text"].equals("ECHO: SAY two"));
    CHECK(found[3].details.text() == "{}");
    const Idempotency first{sha256_hex("first"), found[3].idempotency.request};
    CHECK(number(a, first)->stored.outcome["text"].equals("ECHO: SAY one"));
    CHECK(head().open.empty());
  }
};

} // namespace

TEST_CASE_METHOD(StoreFixture, "every file is private", "[P5]") {
  using std::filesystem::perms;
  REQUIRE(std::filesystem::exists(folder / "node.db-wal"));
  for (const auto& entry : std::filesystem::directory_iterator{folder.path()})
    CHECK(entry.status().permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE_METHOD(StoreFixture, "nothing of a deleted room is left in any file", "[P5]") {
  REQUIRE(create(b, R"({"key": "sk-written-literally"})"));
  REQUIRE(number(b));
  REQUIRE(end(b, 1, "what-the-model-said"));
  REQUIRE(ask<void>(&Store::delete_room, b));
  for (const auto& file : files_in(folder)) {
    CHECK(file.second.find("sk-written-literally") == std::string::npos);
    CHECK(file.second.find("what-the-model-said") == std::string::npos);
  }
}

TEST_CASE_METHOD(StoreFixture, "a second store on the folder is refused") {
  const auto second = open();
  REQUIRE_FALSE(second);
  CHECK_THAT(second.error().detail, Catch::Contains("another node"));
  CHECK(create(b));
}

TEST_CASE_METHOD(StoreFixture, "nothing is written to files that are no longer in their place") {
  const auto file = folder / GENERATE("node.db", "node.db-wal");
  std::filesystem::rename(file, folder / "aside");
  if (GENERATE(false, true))
    std::ofstream{file} << "another file";
  CHECK(store->health().error().code == Errc::storage_failed);
  CHECK(create(b).error().code == Errc::storage_failed);
  CHECK(rooms().size() == 1);
  std::filesystem::rename(folder / "aside", file);
  CHECK(store->health());
  CHECK(create(b));
}

TEST_CASE_METHOD(StoreFixture, "nothing of an erased journal is left in any file", "[J3]") {
  REQUIRE(ask<NumberedTurn>(&Store::number_turn, a, NewTurn{.prompt = {"what-was-asked"}}));
  REQUIRE(append({test::entry(1, 1, "thinking", R"("text":"what-was-thought")")}));
  REQUIRE(end(a, 1));
  REQUIRE(ask<void>(&JournalLedger::erase_journal, a));
  for (const auto& file : files_in(folder))
    CHECK(file.second.find("what-was-") == std::string::npos);
}

TEST_CASE_METHOD(Format1, "a folder of format 1 is upgraded when it is opened", "[L10]") {
  if (GENERATE(false, true))
    tamper(folder / "node.db",
           "CREATE TABLE last_errors (room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,"
           " code TEXT NOT NULL, detail TEXT NOT NULL, retryable INTEGER NOT NULL) STRICT",
           false);
  check_upgraded();
  CHECK(ask<void>(&Store::replace_last_error, a, Error{Errc::timed_out}));
  CHECK(number(a)->stored.turn.value == 5);
  CHECK(number(b)->stored.turn.value == 1);
  CHECK(test::record(*this, a, {.usage = {.input = 7}}));
  CHECK(test::total(*this, a).input == 7);
  CHECK(append({test::entry(1, 5)}));
  reopen();
  CHECK(page().entries.size() == 1);
  CHECK(head().open.size() == 1);
}

TEST_CASE_METHOD(Format1, "a kill at any point of the upgrade spoils nothing", "[L10]") {
  const auto before = files_in(folder);
  reopen();
  const auto log = test::read_file(folder / "node.db-wal");
  // So the upgrade only added to the log, and a kill leaves some start of what it added.
  REQUIRE(test::read_file(folder / "node.db") == before.at("node.db"));
  REQUIRE(log.starts_with(before.at("node.db-wal")));
  REQUIRE(log.size() > before.at("node.db-wal").size());
  for (auto size = before.at("node.db-wal").size(); size < log.size(); size += 3000) {
    lay_out(before.at("node.db"), log.substr(0, size));
    check_upgraded();
  }
}

TEST_CASE_METHOD(StoreFixture, "a folder of format 2 is upgraded, and its turns count", "[S4]") {
  test::check_upgrade_counts_turns(*this, [&] {
    tamper(folder / "node.db", "DROP TABLE usage_rows; PRAGMA user_version = 2", true);
  });
}

TEST_CASE_METHOD(StoreFixture, "a newer database is refused and left untouched") {
  store = nullptr;
  tamper(folder / "node.db", "PRAGMA user_version = 5", GENERATE(false, true));
  check_refused(*this, "schema version 5");
}

TEST_CASE_METHOD(StoreFixture, "the database of another program is refused and left untouched") {
  store = nullptr;
  tamper(folder / "node.db", "PRAGMA application_id = 7", false);
  check_refused(*this, "not a roomhost database");
}

TEST_CASE_METHOD(StoreFixture, "a damaged database is refused and left untouched") {
  store = nullptr;
  const auto file = folder / "node.db";
  const auto overwrite = [&](std::streamoff at) {
    std::fstream{file, std::ios::in | std::ios::out}.seekp(at) << std::string(64, '\xAA');
  };
  SECTION("its header") {
    overwrite(0);
  }
  SECTION("its last page") {
    overwrite(static_cast<std::streamoff>(std::filesystem::file_size(file)) - 4096);
  }
  SECTION("cut short") {
    std::filesystem::resize_file(file, 8192);
  }
  SECTION("emptied with its log still there") {
    tamper(file, "UPDATE rooms SET generation = 5", true);
    std::filesystem::resize_file(file, 0);
  }
  check_refused(*this, "is damaged");
}

TEST_CASE_METHOD(StoreFixture, "a log without its database is not applied to a new one") {
  store = nullptr;
  tamper(folder / "node.db", "UPDATE rooms SET generation = 5", true);
  std::filesystem::remove(folder / "node.db");
  check_refused(*this, "database that is missing");
}
