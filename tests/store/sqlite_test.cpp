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
