// What the SQLite store does with its files.

#include "store_fixture.hpp"

#include <sqlite3.h>

#include <fstream>
#include <map>

using namespace roomhost;
using test::StoreFixture;

namespace {

std::map<std::string, std::string> files_in(const test::TempDir& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder.path()})
    files[entry.path().filename()] = test::read_file(entry);
  return files;
}

/// With `crash`, the change stays in the write-ahead log, as it does when a node is killed.
void tamper(const std::filesystem::path& file, const char* script, bool crash) {
  sqlite3* connection = nullptr;
  REQUIRE(sqlite3_open(file.c_str(), &connection) == SQLITE_OK);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, crash ? 1 : 0, nullptr);
  CHECK(sqlite3_exec(connection, script, nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(connection);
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

TEST_CASE_METHOD(StoreFixture, "the first release's database opens, and keeps its version") {
  store = nullptr;
  const auto file = folder / "node.db";
  std::filesystem::remove(file);
  tamper(file, R"(
    CREATE TABLE rooms (id TEXT PRIMARY KEY, spec TEXT NOT NULL, base TEXT NOT NULL,
      token_hash TEXT NOT NULL, generation INTEGER NOT NULL,
      last_turn INTEGER NOT NULL DEFAULT 0) STRICT;
    CREATE TABLE turns (room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
      turn INTEGER NOT NULL, key_hash TEXT, request_hash TEXT NOT NULL, outcome TEXT,
      PRIMARY KEY (room, turn)) STRICT;
    CREATE UNIQUE INDEX turns_by_key ON turns (room, key_hash) WHERE key_hash IS NOT NULL;
    CREATE INDEX unfinished_turns ON turns (room, turn) WHERE outcome IS NULL;
    INSERT INTO rooms VALUES ('a', '{}', '/', 'hash', 7, 1);
    INSERT INTO turns VALUES ('a', 1, NULL, '', '{"text":"said"}');
    PRAGMA application_id = 1919905645; PRAGMA user_version = 1)",
         false);
  reopen();
  CHECK(rooms().at(0).generation.value == 7);
  CHECK(turns(a).at(0).outcome["text"].equals("said"));
  CHECK(ask<void>(&Store::replace_last_error, a, Error{Errc::timed_out}));
  store = nullptr;
  constexpr std::size_t user_version_offset = 60;
  CHECK(test::read_file(file).substr(user_version_offset, 4) == std::string{0, 0, 0, 1});
}

TEST_CASE_METHOD(StoreFixture, "a newer database is refused and left untouched") {
  store = nullptr;
  tamper(folder / "node.db", "PRAGMA user_version = 2", GENERATE(false, true));
  check_refused(*this, "schema version 2");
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
