#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <future>
#include <thread>

using namespace roomhost;
using namespace roomhost::test;

namespace {

/// Answers from a thread of its own, as a database would.
class ThreadedLedger final : public Ledger {
public:
  void next_generation(RoomId, Generation last, Handler<Generation> done) override {
    worker_ = std::jthread{[last, done, full = full] {
      if (full)
        done(Error{Errc::storage_failed, "the disk is full"});
      else
        done(Generation{last.value + 100});
    }};
  }

  void save_turn(RoomId room, TurnOutcome, Handler<void> done) override {
    worker_ = std::jthread{[room, done] { done(Error{Errc::storage_failed, room.value}); }};
  }

  bool full = false;

private:
  std::jthread worker_;
};

} // namespace

TEST_CASE("a workspace has one owner under any spelling of its path", "[L1]") {
  WorldRig rig;
  const auto workspace = rig.folder / "made/now";
  const auto owner = *rig.claim(rig.folder / "made/./now/");
  CHECK(owner->workspace().native() == workspace.native());
  CHECK(owner->generation() == Generation{5});

  std::filesystem::create_symlink(workspace, rig.folder / "link");
  WorldRig other;
  for (const auto& spelling : {workspace, rig.folder / "link", workspace / "../now"}) {
    CHECK(rig.claim(spelling).error().code == Errc::workspace_busy);
    CHECK(other.claim(spelling).error().code == Errc::workspace_busy);
  }
  CHECK((*rig.claim(rig.folder / "link", false))->workspace() == workspace);

  rig.release(*owner);
  const auto lender = *rig.claim(workspace, false);
  CHECK(other.claim(workspace));
  CHECK(std::filesystem::is_empty(workspace));
}

TEST_CASE("a workspace that is replaced keeps its one owner which is told", "[L1]") {
  const bool exclusive = GENERATE(true, false);
  WorldRig rig;
  const auto workspace = rig.folder / "root/clone";
  std::promise<Error> lost;
  const auto owner = *rig.await<std::shared_ptr<Claim>>([&](auto done) {
    rig.world->claim({{"r"}, workspace, {}, exclusive, [&](Error why) { lost.set_value(why); }},
                     done);
  });
  if (GENERATE(true, false))
    remove(workspace);
  else
    rename(workspace, rig.folder / "moved");
  create_directory(workspace);

  WorldRig other;
  if (exclusive)
    CHECK(other.claim(workspace).error().code == Errc::workspace_busy);
  CHECK(other.claim(rig.folder / "root/sibling"));
  CHECK_THAT(lost.get_future().get().detail, Catch::Contains("deleted, moved or replaced"));
  rig.release(*owner);
  CHECK(other.claim(workspace));
}

TEST_CASE("a check of the workspace that throws only fails the claim", "[L1]") {
  WorldRig rig{[](HostContext& host_context) {
    host_context.admit_workspace = [](const auto&) -> Result<void> { throw std::bad_alloc{}; };
  }};
  CHECK(rig.claim(rig.folder.path()).error().code == Errc::internal);
}

TEST_CASE("a workspace stays held while a tree that was launched under it lives", "[L1][P2]") {
  WorldRig rig;
  const auto claim = *rig.claim(rig.folder.path());
  RigPeer peer{rig, rig.script("echo 1; exec cat"), {.claim = claim}};
  peer.next();
  rig.release(*claim);
  CHECK_FALSE(rig.claim(rig.folder.path()));
  REQUIRE(peer.close());
  CHECK(rig.claim(rig.folder.path()));
}

TEST_CASE("a released workspace can be claimed at once while others spawn", "[L1]") {
  const std::jthread spawner{[](std::stop_token stop) {
    WorldRig busy;
    while (!stop.stop_requested())
      RigPeer{busy, {{"true"}}}.ending();
  }};
  WorldRig rig;
  for (int round = 0; round < 3000; ++round) {
    const auto claim = rig.claim(rig.folder.path());
    REQUIRE(claim);
    rig.release(**claim);
  }
}

TEST_CASE("a workspace that cannot be a folder is refused with the cause", "[L1]") {
  WorldRig rig;
  const auto file = rig.folder.write("file", "kept");
  for (const auto& path : {file, file / "below"})
    CHECK(rig.claim(path, GENERATE(true, false)).error().detail ==
          fmt::format("the workspace {} cannot be used: Not a directory", path.native()));
  CHECK(read_file(file) == "kept");
}

TEST_CASE("the ledger numbers generations and its failure frees the workspace", "[L1]") {
  const auto ledger = std::make_shared<ThreadedLedger>();
  WorldRig rig{{}, ledger};
  ledger->full = true;
  CHECK(rig.claim(rig.folder.path()).error().detail == "the disk is full");
  ledger->full = false;
  CHECK((*rig.claim(rig.folder.path()))->generation() == Generation{104});

  const auto saved = rig.await<void>([&](auto done) { rig.world->save_turn({"r"}, {}, done); });
  CHECK(saved.error().detail == "r");
}
