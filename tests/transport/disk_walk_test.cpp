#include <roomhost/transport/files/disk_walk.hpp>
#include <roomhost/transport/files/folder.hpp>
#include <roomhost/transport/files/room_files.hpp>

#include "world_rig.hpp"

#include <catch2/catch.hpp>

#include <random>

#include <fcntl.h>
#include <sys/fsuid.h>

using namespace roomhost;
using namespace roomhost::test;

namespace {

struct DiskRig {
  std::size_t measure(std::vector<std::filesystem::path> folders, std::size_t enough = SIZE_MAX) {
    const auto use =
        rig.await<DiskUse>([&](auto done) { files->measure_disk(folders, enough, done); });
    REQUIRE(use);
    return use->bytes;
  }

  /// Of bytes that no file system can compress.
  std::filesystem::path write_megabyte(std::string_view name) {
    std::string content(mib, '\0');
    std::ranges::generate(content, std::ref(random));
    return rig.folder.write(name, content);
  }

  void make_many(const std::filesystem::path& folder) {
    create_directory(folder);
    for (int number = 0; number < 3000; ++number)
      create_symlink("x", folder / std::to_string(number));
  }

  std::minstd_rand random;
  WorldRig rig;
  std::optional<RoomFiles> files{std::in_place, rig.loop, rig.folder / "state", nullptr};
};

std::size_t walk_to_end(DiskWalk& walk) {
  const auto ended = walk.advance(SIZE_MAX);
  REQUIRE((ended && *ended));
  return walk.bytes();
}

} // namespace

TEST_CASE_METHOD(DiskRig, "a disk's use is its blocks, each counted once", "[S6]") {
  const auto work = rig.folder / "work";
  create_hard_link(write_megabyte("work/a/file"), work / "again");
  write_megabyte("room/file");
  create_symlink(write_megabyte("other/file"), work / "link");
  create_symlink(rig.folder / "other", work / "folder");
  resize_file(rig.folder.write("work/sparse", ""), 100 * mib);

  CHECK(measure({work}) / mib == 1);
  CHECK(measure({work, rig.folder / "room", work / "a", rig.folder / "missing"}) / mib == 2);
  CHECK(measure({rig.folder / "missing"}) == 0);
  CHECK(measure({rig.folder.path()}, kib * 100) / mib == 1);
}

TEST_CASE_METHOD(DiskRig, "a walk takes few descriptors however deep it goes", "[S6]") {
  const auto file = write_megabyte("file");
  create_directory(rig.folder / "work");
  Descriptor folder{open((rig.folder / "work").c_str(), O_PATH)};
  // Longer than any path may be.
  const std::string name(50, 'n');
  for (int depth = 0; depth < 200; ++depth) {
    mkdirat(folder.get(), name.c_str(), S_IRWXU);
    folder = Descriptor{openat(folder.get(), name.c_str(), O_PATH)};
  }
  REQUIRE(renameat(AT_FDCWD, file.c_str(), folder.get(), "file") == 0);

  const auto before = open_descriptor_count();
  DiskWalk walk{{rig.folder / "work"}, SIZE_MAX};
  while (walk.bytes() < mib)
    REQUIRE_FALSE(*walk.advance(50));
  CHECK(open_descriptor_count() <= before + 2);
  CHECK(walk_to_end(walk) / mib == 1);
  CHECK(Folder::open(rig.folder.path())->erase("work"));
}

TEST_CASE_METHOD(DiskRig, "a folder that is moved does not lead a walk elsewhere", "[S6]") {
  for (const auto* name : {"work/top/a/file", "work/top/b/file", "other/a/big", "other/a/more",
                           "other/b/big", "other/b/more"})
    write_megabyte(name);
  DiskWalk walk{{rig.folder / "work"}, SIZE_MAX};
  while (walk.bytes() < mib)
    REQUIRE_FALSE(*walk.advance(1));
  // The walk is now in whichever was listed last.
  std::filesystem::path current;
  for (const auto& entry : std::filesystem::directory_iterator{rig.folder / "work/top"})
    current = entry;
  rename(current, rig.folder / "other/moved");
  CHECK(walk_to_end(walk) / mib == 2);
}

TEST_CASE_METHOD(DiskRig, "an unreadable folder is measured, and keeps its mode", "[S6]") {
  using std::filesystem::perms;
  // Root may read anything, so it walks as another user.
  const uid_t user = geteuid() == 0 ? 65534 : geteuid();
  const auto outer = rig.folder / "outer";
  write_megabyte("outer/inner/file");
  for (const auto& folder : {outer / "inner", outer, rig.folder.path()}) {
    REQUIRE(chown(folder.c_str(), user, -1) == 0);
    permissions(folder, folder == rig.folder.path() ? perms::owner_all : perms::none);
  }
  DiskWalk walk{{rig.folder.path()}, SIZE_MAX};
  setfsuid(user);
  const bool was_readable = Descriptor{open(outer.c_str(), O_RDONLY)}.get() >= 0;
  const auto ended = walk.advance(SIZE_MAX);
  setfsuid(geteuid());

  CHECK((ended && !was_readable));
  CHECK(walk.bytes() / mib == 1);
  for (const auto& folder : {outer, outer / "inner"}) {
    CHECK(status(folder).permissions() == perms::none);
    permissions(folder, perms::owner_all);
  }
}

TEST_CASE_METHOD(DiskRig, "a long walk holds up neither a short one nor a shutdown", "[S6]") {
  make_many(rig.folder / "many");
  std::optional<Result<DiskUse>> long_walk;
  const auto begin = [&] {
    files->measure_disk({rig.folder / "many"}, SIZE_MAX,
                        [&](auto use) { long_walk = std::move(use); });
  };
  begin();
  measure({rig.folder / "missing"});
  CHECK_FALSE(long_walk);
  REQUIRE(rig.run_out());
  CHECK((*long_walk)->bytes >= std::size_t{3000} * 512);

  begin();
  files.reset();
  REQUIRE(rig.run_out());
  REQUIRE_FALSE(*long_walk);
  CHECK(long_walk->error().code == Errc::cancelled);
}
