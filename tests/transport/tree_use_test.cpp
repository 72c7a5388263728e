#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

struct MeasuredTree {
  LaunchContext measuring(bool sandboxed, std::size_t memory_limit = 0,
                          std::size_t process_limit = 0) {
    return {.sandbox = sandboxed ? std::optional{SandboxSpec{}} : std::nullopt,
            .on_measured = [this](TreeUse use) { reports.push_back(use); },
            .memory_limit = memory_limit,
            .process_limit = process_limit};
  }

  /// It goes on running after `text`, in which `block` makes 32 MiB.
  ProcessSpec python(const std::string& text) const {
    return {{"python3", "-Sc",
             "import ctypes, mmap, os, threading, time\n"
             "size = 32 << 20\n"
             "block = lambda: b'x' * size\n" +
                 text + "\ntime.sleep(600)"},
            {{"PATH", "/usr/bin:/bin"}, {"HOME", "/home/tenant"}},
            "/"};
  }

  TreeUse once_it_has(std::size_t processes) {
    rig.run_until([&] { return !reports.empty() && reports.back().processes == processes; });
    return reports.back();
  }

  std::vector<TreeUse> reports;
  WorldRig rig;
};

} // namespace

TEST_CASE_METHOD(MeasuredTree, "a tree is measured with its orphans, and zero comes last", "[S6]") {
  const bool sandboxed = GENERATE(false, true);
  auto process =
      rig.script("(setsid sleep 600 &); sleep 600 & echo 1; read _; kill $!; wait; read _");
  process.cwd = "/";
  RigPeer peer{rig, process, measuring(sandboxed)};
  peer.next();
  const auto first = once_it_has(3);
  CHECK(first.memory_bytes > 0);
  CHECK(first.memory_bytes < 8 * mib);
  peer.send("1");
  once_it_has(2);

  peer.channel.reset();
  REQUIRE(rig.run_out());
  CHECK(std::ranges::count(reports, 0U, &TreeUse::processes) == 1);
  CHECK(reports.back().processes == 0);
  CHECK(reports.back().memory_bytes == 0);
  CHECK(reports.back().tree == first.tree);

  RigPeer{rig, {{"no-such-program"}}, measuring(sandboxed)}.ending();
  REQUIRE(rig.run_out());
  CHECK(reports.back().tree != first.tree);
}

TEST_CASE_METHOD(MeasuredTree, "memory that is shared counts once", "[S6]") {
  const std::string holding = GENERATE(
      "held = block()", "held = mmap.mmap(-1, size)",
      "file = os.open('/dev/shm/f', os.O_RDWR | os.O_CREAT); os.ftruncate(file, size); held = "
      "mmap.mmap(file, size)",
      "file = os.memfd_create('f'); os.ftruncate(file, size); held = mmap.mmap(file, size)");
  CAPTURE(holding);
  // The seventh process says that the others have read all of it.
  RigPeer peer{rig, python(holding + R"(
def touch():
  for at in range(0, size, 4096): held[at]
for _ in range(5):
  done, tell = os.pipe()
  if os.fork() == 0: touch(); os.write(tell, b'1'); time.sleep(600)
  os.read(done, 1)
os.fork())"),
               measuring(true)};
  const auto use = once_it_has(7);
  CHECK(use.memory_bytes > 32 * mib);
  CHECK(use.memory_bytes < 60 * mib);
}

TEST_CASE_METHOD(MeasuredTree, "a tree past its memory is reported, and then killed", "[S6]") {
  const auto fill = [](const char* file) {
    return fmt::format("file = {}\nfor _ in range(size >> 16): os.write(file, bytes(1 << 16))",
                       file);
  };
  const auto [sandboxed, taking] = GENERATE_COPY(table<bool, std::string>({
      {false, "held = block()"},
      {true, "held = block()"},
      {false, "ctypes.CDLL(None).prctl(4, 0); os.fork(); held = block()"}, // Not dumpable.
      {true, "ctypes.CDLL(None).prctl(4, 0); os.fork(); held = block()"},
      {false, "threading.Thread(target=lambda: (input(), block(), time.sleep(600))).start(); "
              "ctypes.CDLL(None).pthread_exit(0)"},
      {false, fill("os.memfd_create('f')")},
      {true, fill("os.open('/tmp', os.O_RDWR | os.O_TMPFILE)")},
      {true, fill("os.open('/dev/shm/f', os.O_RDWR | os.O_CREAT)")},
      {true, fill("os.open('/home/tenant/f', os.O_RDWR | os.O_CREAT)")},
  }));
  CAPTURE(sandboxed, taking);
  RigPeer peer{rig, python(taking), measuring(sandboxed, 24 * mib)};
  peer.send("1");
  CHECK_THAT(peer.ending().detail, Contains("SIGKILL"));
  CHECK(std::ranges::max(reports, {}, &TreeUse::memory_bytes).memory_bytes > 24 * mib);
  once_it_has(0);
}

TEST_CASE_METHOD(MeasuredTree, "a tree that keeps forking is killed at its limit", "[S6][P1]") {
  const bool sandboxed = GENERATE(false, true);
  // At most 127 processes, each in a session of its own.
  const std::string doubling = R"(
    if [ $1 -gt 0 ]; then for _ in 1 2; do setsid sh -c "$0" "$0" $(($1 - 1)) & done; fi
    exec sleep 600)";
  RigPeer peer{rig,
               {{"sh", "-c", doubling, doubling, "6"}, {{"PATH", "/usr/bin:/bin"}}, "/"},
               measuring(sandboxed, 0, 8)};
  CHECK_THAT(peer.ending().detail, Contains("SIGKILL"));
  CHECK(std::ranges::max(reports, {}, &TreeUse::processes).processes > 8);
  once_it_has(0);
  CHECK(peer.close());
}
