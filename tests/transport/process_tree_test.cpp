#include "world_rig.hpp"

#include <catch2/catch.hpp>

#include <csignal>
#include <list>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;

namespace {

/// Prints the ids of its guard, itself, and three that ignore both the end of input and SIGTERM: a
/// child, one in another POSIX session, and an orphan.
constexpr auto stubborn_tree = R"(
  trap '' TERM
  echo $PPID; echo $$
  sleep 600 & echo $!
  setsid sh -c 'echo $$; exec sleep 600' &
  (sleep 600 & echo $!)
  wait)";

std::vector<pid_t> stubborn_ids(RigPeer& peer) {
  std::vector<pid_t> ids(5);
  std::generate(ids.begin(), ids.end(), [&] { return peer.next_pid(); });
  return ids;
}

bool none_exists(const std::vector<pid_t>& ids) {
  return std::none_of(ids.begin(), ids.end(), process_exists);
}

/// A loaded machine may need more than the last fifth of a short attempt.
Result<void> close_by_force(RigPeer& peer) {
  return peer.close(200ms) ? Result<void>{} : peer.close();
}

/// Runs in a forked process: launches the stubborn tree under a claim, and waits to be killed.
[[noreturn]] void host_until_killed(const std::filesystem::path& folder, int ids_pipe) {
  try {
    WorldRig rig;
    std::filesystem::remove(rig.folder.path());
    auto process = rig.script(stubborn_tree);
    process.cwd = folder;
    RigPeer peer{rig, process, {.claim = *rig.claim(folder)}};
    const auto ids = stubborn_ids(peer);
    if (write(ids_pipe, ids.data(), ids.size() * sizeof(pid_t)) > 0)
      rig.run_out();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  _exit(1);
}

} // namespace

TEST_CASE("closing ends a whole tree that resists", "[P1][fault1]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(stubborn_tree)};
  const auto ids = stubborn_ids(peer);
  REQUIRE(std::all_of(ids.begin(), ids.end(), process_exists));

  REQUIRE(close_by_force(peer));
  CHECK(none_exists(ids));
  CHECK(peer.close());
}

TEST_CASE("a server that exits at the end of its input gets no signal", "[P1][fault1]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("trap 'echo signalled >> log' TERM; cat > log; echo done >> log")};
  peer.send("1");
  // An attempt that waited for its SIGTERM would outlast the test.
  REQUIRE(peer.close(1h));
  CHECK(read_file(rig.folder / "log") == "1\ndone\n");
}

TEST_CASE("SIGTERM reaches a stopped grandchild and not before its time", "[P1][fault1]") {
  WorldRig rig;
  rig.folder.write("inner", "trap 'echo term > log; exit' TERM; echo 1; kill -STOP $$; sleep 600");
  RigPeer peer{rig, rig.script("trap : TERM; sh inner; exit")};
  peer.next();
  const auto start = std::chrono::steady_clock::now();
  REQUIRE(peer.close(5s));
  CHECK(std::chrono::steady_clock::now() - start >= 2s);
  CHECK(read_file(rig.folder / "log") == "term\n");
}

TEST_CASE("an exit is known although a grandchild keeps the output open", "[P1][fault1]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("sleep 600 & echo $!; exit 4")};
  const auto grandchild = peer.next_pid();
  CHECK(peer.ending().detail == "exited with status 4");
  CHECK(process_exists(grandchild));
  REQUIRE(close_by_force(peer));
  CHECK_FALSE(process_exists(grandchild));
}

TEST_CASE("a tree that forks while it is killed still ends", "[P1]") {
  WorldRig rig;
  RigPeer peer{rig,
               rig.script("trap '' TERM; echo $$; while :; do (sleep 600 &); sleep .01; done")};
  const auto leader = peer.next_pid();
  REQUIRE(close_by_force(peer));
  CHECK(kill(-leader, 0) == -1);
}

TEST_CASE("dropping the last handle kills and reaps the tree", "[P1]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(stubborn_tree)};
  const auto ids = stubborn_ids(peer);
  peer.channel.reset();
  REQUIRE(rig.run_out());
  CHECK(none_exists(ids));
}

TEST_CASE("dropping the handle does not cut a close short", "[P1]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("cat; sleep .1; echo done > log")};
  CHECK(rig.await<void>([&](auto done) { std::exchange(peer.channel, {})->close(1h, done); }));
  CHECK(read_file(rig.folder / "log") == "done\n");
}

TEST_CASE("a stopped guard fails a close and a later one succeeds", "[P1][L7]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(stubborn_tree)};
  const auto ids = stubborn_ids(peer);
  kill(ids.front(), SIGSTOP);
  const auto first = peer.close(50ms);
  REQUIRE_FALSE(first);
  CHECK(first.error().code == Errc::close_failed);

  kill(ids.front(), SIGCONT);
  REQUIRE(peer.close());
  CHECK(none_exists(ids));
}

TEST_CASE("a killed guard is reported as lost and takes its child with it", "[P1]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("echo $PPID; echo $$; exec sleep 600")};
  const auto guard = peer.next_pid();
  const WatchedProcess child{peer.next_pid()};
  kill(guard, SIGKILL);

  CHECK(peer.ending().cause == ChannelEnded::Cause::guard_lost);
  CHECK(peer.close().error().code == Errc::guard_lost);
  CHECK_FALSE(process_exists(guard));
  CHECK(child.dies());
}

TEST_CASE("a guard that gets SIGTERM kills its tree", "[P2]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(stubborn_tree)};
  const auto ids = stubborn_ids(peer);
  kill(ids.front(), SIGTERM);
  CHECK(peer.ending().detail == "was killed by SIGKILL");
  REQUIRE(peer.close(1h));
  CHECK(none_exists(ids));
}

TEST_CASE("a host that ignores SIGCHLD still learns how its children end", "[P1]") {
  WorldRig rig;
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  RigPeer peer{rig, rig.script("exit 3")};
  CHECK(peer.ending().detail == "exited with status 3");
  CHECK(peer.close());
  std::signal(SIGCHLD, before);
}

TEST_CASE("a killed host's tree is dead by the time its claim is free", "[P2][fault1]") {
  const TempDir workspace;
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor ids_pipe{ends[0]};
  const pid_t host = fork();
  REQUIRE(host >= 0);
  if (host == 0)
    host_until_killed(workspace.path(), ends[1]);
  close(ends[1]);
  std::vector<pid_t> ids(5);
  REQUIRE(read(ids_pipe.get(), ids.data(), ids.size() * sizeof(pid_t)) > 0);
  const Descriptor lock{open(workspace.path().c_str(), O_RDONLY | O_CLOEXEC)};
  REQUIRE(flock(lock.get(), LOCK_EX | LOCK_NB) != 0);

  if (GENERATE(false, true))
    kill(ids.front(), SIGSTOP);
  kill(host, SIGKILL);
  REQUIRE(flock(lock.get(), LOCK_EX) == 0);
  CHECK(none_exists({ids.begin() + 1, ids.end()}));
  waitpid(host, nullptr, 0);
}

TEST_CASE("many launches leave no descriptor and no zombie however they end", "[P1][fault2]") {
  WorldRig rig;
  const auto round = [&] {
    std::list<RigPeer> peers;
    for (const auto* text : {"exec cat", "exit 1", "exec cat", "exec sleep 600"})
      peers.emplace_back(rig, rig.script(text));
    peers.emplace_back(rig, ProcessSpec{{"/no/such/command"}});
    peers.emplace_back(rig, rig.script("exec sleep 600")).channel.reset();
    REQUIRE(peers.front().close());
    peers.clear();
    REQUIRE(rig.run_out());
  };
  round();
  const auto descriptors = open_descriptor_count();
  for (int rounds = 0; rounds < 20; ++rounds)
    round();
  CHECK(open_descriptor_count() == descriptors);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}
