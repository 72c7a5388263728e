#include <roomhost/transport/files/state_folder.hpp>

#include "world_rig.hpp"

#include <catch2/catch.hpp>

#include <sys/stat.h>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

unsigned mode_of(const std::filesystem::path& path) {
  return static_cast<unsigned>(std::filesystem::symlink_status(path).permissions());
}

Result<void> write_through(WorldRig& rig, const Overlay& overlay) {
  return rig.await<void>([&](auto done) { rig.world->write_overlay(overlay, done); });
}

Result<void> erase_through(WorldRig& rig, const std::vector<std::filesystem::path>& paths) {
  return rig.await<void>([&](auto done) { rig.world->erase(paths, done); });
}

} // namespace

TEST_CASE("an overlay is private and sweeps what the last one left", "[N2][L8]") {
  WorldRig rig;
  const auto room = rig.folder / "state/rooms/a";
  rig.folder.write("state/rooms/a/run/stale/token", "old");
  rig.folder.write("state/rooms/a/talk/kept", "history");

  REQUIRE(write_through(rig, {{room / "run"}, {room / "talk/"}, {{room / "run/mcp.json", "{}"}}}));
  CHECK(read_file(room / "run/mcp.json") == "{}");
  CHECK(mode_of(room / "run/mcp.json") == 0600);
  for (const auto& folder : {rig.folder / "state", room, room / "run", room / "talk"})
    CHECK(mode_of(folder) == 0700);
  CHECK_FALSE(exists(room / "run/stale"));
  CHECK(read_file(room / "talk/kept") == "history");
  CHECK(read_file(rig.folder / "state/format") == "1\n");
}

TEST_CASE("links planted in the state folder lead no write and no deletion out of it", "[N2]") {
  WorldRig rig;
  const auto precious = rig.folder.write("outside/file", "precious");
  const auto room = rig.folder / "state/room";
  create_directories(room / "tree");
  create_symlink(precious.parent_path(), room / "folder");
  create_symlink(precious.parent_path(), room / "tree/inner");
  create_symlink(precious, room / "soft");
  create_hard_link(precious, room / "hard");
  REQUIRE(mkfifo((room / "fifo").c_str(), 0600) == 0);
  const auto outside_mode = mode_of(precious.parent_path());

  CHECK(erase_through(rig, {room / "folder/file", room / "tree"}));
  Overlay overlay;
  for (const auto* name : {"folder/file", "soft", "hard", "fifo"})
    overlay.files.push_back({room / name, "new"});
  REQUIRE(write_through(rig, overlay));

  for (const auto& file : overlay.files)
    CHECK(read_file(file.path) == "new");
  CHECK_FALSE(exists(room / "tree"));
  CHECK(read_file(precious) == "precious");
  CHECK(mode_of(precious.parent_path()) == outside_mode);
}

TEST_CASE("an overlay cannot name a path outside the state folder", "[N2]") {
  WorldRig rig;
  const auto written = write_through(rig, {.files = {{rig.folder / "state/../escaped", "x"}}});
  CHECK(written.error().code == Errc::storage_failed);
  CHECK_FALSE(exists(rig.folder / "escaped"));
}

TEST_CASE("erasing tries every path and counts a missing one as deleted", "[L8]") {
  WorldRig rig;
  CHECK(erase_through(rig, {rig.folder / "state/never/made"}));
  CHECK_FALSE(exists(rig.folder / "state"));

  const auto cache = rig.folder.write("state/cache/module/file", "x").parent_path();
  permissions(cache, std::filesystem::perms::none);
  const auto erased = erase_through(rig, {rig.folder / "state" / std::string(300, 'n'), cache});
  CHECK(erased.error().code == Errc::storage_failed);
  CHECK_FALSE(exists(cache));
}

TEST_CASE("a state folder in a format that is not known is left as it is", "[N2]") {
  const auto [format, cause] = GENERATE(table<std::string, std::string>(
      {{"2\n", "newer roomhost"}, {"", "cannot read"}, {"1x", "cannot read"}}));
  WorldRig rig;
  const auto state = rig.folder.write("state/format", format).parent_path();
  const auto data = rig.folder.write("state/data", "theirs");
  permissions(state, std::filesystem::perms{0750});

  CHECK_THAT(open_state_folder(state).error().detail, Contains(cause));
  CHECK_FALSE(write_through(rig, {.transient = {data}}));
  CHECK_FALSE(erase_through(rig, {data}));
  CHECK(read_file(data) == "theirs");
  CHECK(read_file(state / "format") == format);
  CHECK(mode_of(state) == 0750);
}

TEST_CASE("a folder that all users share is not taken as the state folder") {
  const TempDir shared;
  permissions(shared.path(), std::filesystem::perms{01777});
  CHECK_THAT(open_state_folder(shared.path()).error().detail, Contains("shared by all users"));
  CHECK(mode_of(shared.path()) == 01777);
  CHECK(std::filesystem::is_empty(shared.path()));
}
