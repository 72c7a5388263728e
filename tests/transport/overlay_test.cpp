#include <roomhost/transport/files/overlay_files.hpp>
#include <roomhost/transport/files/state_folder.hpp>

#include "world_rig.hpp"

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <sys/resource.h>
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

TEST_CASE("a deep or large folder is gone at once and deleted in the background", "[L8]") {
  const auto [depth, width] = GENERATE(table<int, int>({{200, 0}, {3000, 0}, {1, 3000}}));
  WorldRig rig;
  const auto state = rig.folder / "state";
  const auto overlay = state / "rooms/a/overlay";
  create_directories(overlay);
  Descriptor folder{open(overlay.c_str(), O_RDONLY)};
  for (int level = 0; level < depth; ++level) {
    REQUIRE(mkdirat(folder.get(), "deeper", 0700) == 0);
    folder = Descriptor{openat(folder.get(), "deeper", O_RDONLY)};
  }
  for (int file = 0; file < width; ++file)
    REQUIRE(mknodat(folder.get(), std::to_string(file).c_str(), S_IFREG | 0600, 0) == 0);

  REQUIRE(erase_paths(state, {overlay}));
  CHECK_FALSE(exists(overlay));
  CHECK(exists(state / "rooms/.trash") == (depth + width > 500));
  REQUIRE(erase_through(rig, {state / "rooms/a"}));
  REQUIRE(rig.run_out());
  CHECK(std::filesystem::is_empty(state / "rooms"));
}

TEST_CASE("a sweep deletes the overlays that no process has in use", "[N2]") {
  WorldRig rig;
  const auto rooms = rig.folder / "state/rooms";
  REQUIRE(write_through(rig, {{rooms / "live/overlay"}, {}, {{rooms / "live/overlay/key", "k"}}}));
  rig.folder.write("state/rooms/killed/overlay/key", "k");
  const auto conversation = rig.folder.write("state/rooms/killed/sessions/one", "talk");
  rig.folder.write("state/rooms/.trash/left/file", "");

  const auto other = make_system_world(rig.loop, rig.world->host_context(), nullptr, nullptr, true);
  REQUIRE(rig.run_out());
  CHECK(exists(rooms / "live/overlay/key"));
  CHECK_FALSE(exists(rooms / "killed/overlay"));
  CHECK_FALSE(exists(rooms / ".trash"));
  CHECK(exists(conversation));
}

TEST_CASE("an overlay that fails for want of descriptors may be tried again", "[N2]") {
  WorldRig rig;
  const auto folder = rig.folder / "state/rooms/a/overlay";
  const Overlay overlay{{folder}, {}, {{folder / "file", "x"}}};
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  int failures = 0;
  for (rlimit tight{0, usual.rlim_max};; ++tight.rlim_cur, ++failures) {
    setrlimit(RLIMIT_NOFILE, &tight);
    const auto written = write_overlay_files(rig.folder / "state", overlay);
    setrlimit(RLIMIT_NOFILE, &usual);
    if (written)
      break;
    REQUIRE(written.error().retryable);
  }
  CHECK(failures > 0);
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
