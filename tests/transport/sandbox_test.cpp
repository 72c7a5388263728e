#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

/// A room whose workspace is `work`, beside the other folders that a test makes.
struct SandboxedRoom {
  ProcessSpec script(const std::string& text) const {
    auto process = rig.script(text);
    process.cwd = claim->workspace();
    process.env["HOME"] = rig.folder / "home";
    return process;
  }

  bool can(const std::string& command) {
    RigPeer peer{rig,
                 script(fmt::format("if ({}) >&2; then echo true; else echo false; fi", command)),
                 {claim, spec}};
    return peer.next_json().is_true();
  }

  std::string ending() { return RigPeer{rig, script("true"), {claim, spec}}.ending().detail; }

  WorldRig rig;
  std::shared_ptr<Claim> claim = *rig.claim(rig.folder / "work");
  SandboxSpec spec;
};

} // namespace

TEST_CASE_METHOD(SandboxedRoom, "a sandbox sees only the folders that it is given", "[sandbox]") {
  for (const auto* file : {"other/file", "tools/file", "out/file", "home/file"})
    rig.folder.write(file, "x");
  create_symlink(rig.folder / "tools", rig.folder / "current");
  spec = {.read = {rig.folder / "current"}, .write = {rig.folder / "out/"}};

  CHECK(can("echo 1 > made && echo 2 > ../out/made && cat ../current/file /etc/passwd"));
  CHECK(read_file(rig.folder / "work/made") == "1\n");
  CHECK(read_file(rig.folder / "out/made") == "2\n");
  CHECK_FALSE(can("ls ../other"));
  CHECK_FALSE(can("touch ../current/file"));
  CHECK_FALSE(can("test -w /usr -o -w /etc -o -w /"));
  CHECK_FALSE(can("test -s /etc/shadow"));

  CHECK(can("test ! -e ~/file && touch ~/made ../made && echo > /dev/null"));
  CHECK_FALSE(exists(rig.folder / "home/made"));
  CHECK_FALSE(exists(rig.folder / "made"));

  spec = {.read = {"/"}};
  CHECK(can("test -d /var -a ! -w /var && grep -q bwrap /proc/1/comm && touch made"));
}

TEST_CASE_METHOD(SandboxedRoom, "the state folder is hidden inside a shared folder", "[sandbox]") {
  rig.folder.write("state/rooms/theirs/token", "x");
  rig.folder.write("state/rooms/ours/talk", "x");
  create_symlink(rig.folder.path(), rig.folder / "alias");
  const auto around = GENERATE(as<std::string>{}, "..", "../alias");
  spec = {.read = {around, "../state/rooms/theirs"}, .write = {rig.folder / "state/rooms/ours"}};

  CHECK(can("test -d ../alias/work && echo more >> ../state/rooms/ours/talk"));
  CHECK(read_file(rig.folder / "state/rooms/ours/talk") == "xmore\n");
  CHECK_FALSE(can("ls ../state/rooms/theirs || ls ../alias/state/rooms/theirs"));
}

TEST_CASE("a state folder in the workspace stays hidden and in place", "[sandbox]") {
  const TempDir workspace;
  WorldRig rig{[&](auto& host_context) { host_context.state_dir = workspace / "local/state"; }};
  auto process = rig.script("mv local moved; ls -A local/state | wc -l");
  process.cwd = workspace.path();
  CHECK(RigPeer{rig, process, {*rig.claim(workspace.path()), SandboxSpec{}}}.next_text() == "0");
  CHECK(exists(workspace / "local/state/format"));
}

TEST_CASE_METHOD(SandboxedRoom, "a sandbox has its own namespaces and no powers", "[sandbox]") {
  const auto shares = [&](const std::string& space) {
    const auto ours = std::filesystem::read_symlink("/proc/self/ns/" + space);
    return can(fmt::format("test $(readlink /proc/self/ns/{}) = '{}'", space, ours.native()));
  };
  for (const auto* space : {"pid", "ipc", "uts", "user", "mnt"})
    CHECK_FALSE(shares(space));
  CHECK(can("test $(grep -cE '^Cap(Eff|Prm|Bnd):.0+$' /proc/self/status) = 3"));
  CHECK(shares("net"));
  CHECK(can("cat /etc/resolv.conf && getent hosts localhost"));
  spec.network = false;
  CHECK_FALSE(shares("net"));
}

TEST_CASE_METHOD(SandboxedRoom, "only the program gets its environment", "[sandbox][P3][P5]") {
  auto process = script(R"(
    cat /proc/1/cmdline /proc/1/environ > bwrap; cat /proc/$$/environ > own
    ls /proc/self/fd > descriptors; grep ^SigIgn /proc/self/status > ignored)");
  process.env = {{"PATH", "/bin"}, {"TOKEN", "sk-123456"}};
  CHECK(RigPeer{rig, process, {claim, spec}}.ending().detail == "exited with status 0");

  using namespace std::string_literals;
  const auto seen = [&](const char* name) { return read_file(claim->workspace() / name); };
  CHECK_THAT(seen("bwrap"), Contains("--unshare-pid") && !Contains("sk-123456"));
  CHECK(seen("own") == "PATH=/bin\0TOKEN=sk-123456\0"s);
  // The fourth is the folder that ls is reading.
  CHECK(seen("descriptors") == "0\n1\n2\n3\n");
  CHECK(seen("ignored") == "SigIgn:\t0000000000000000\n");
}

TEST_CASE_METHOD(SandboxedRoom, "a sandboxed program is closed as politely", "[sandbox][P1]") {
  RigPeer polite{rig, script("echo 1; cat; echo done > polite"), {claim, spec}};
  polite.next();
  REQUIRE(polite.close(1h));
  CHECK(read_file(rig.folder / "work/polite") == "done\n");

  RigPeer slow{rig,
               script("trap 'sleep .1; echo tidied > slow' TERM; sleep 600 & echo 1; wait"),
               {claim, spec}};
  slow.next();
  REQUIRE(slow.close(5s));
  CHECK(read_file(rig.folder / "work/slow") == "tidied\n");
}

TEST_CASE_METHOD(SandboxedRoom, "a sandboxed tree dies with its owner", "[sandbox][P1][P2]") {
  // The lock is held for as long as any process of the tree lives.
  RigPeer peer{
      rig, script("exec 9> lock; flock 9; setsid sleep 600 & echo 1; wait"), {claim, spec}};
  peer.next();
  CHECK_FALSE(can("flock -n lock true"));
  peer.channel.reset();
  REQUIRE(rig.run_out());
  CHECK(can("flock -n lock true"));
}

TEST_CASE_METHOD(SandboxedRoom, "a sandbox says what it lacks", "[sandbox][fault6]") {
  create_symlink(binary_path("test_transport"), rig.folder / "work/tool");
  const auto hidden = RigPeer{rig, {{rig.folder / "work/tool"}}, {claim, spec}}.ending();
  CHECK(hidden.cause == ChannelEnded::Cause::command_not_found);
  CHECK_THAT(hidden.detail, Contains("in its sandbox"));

  spec.read = {"/no/such/tools"};
  CHECK_THAT(ending(), Contains("/no/such/tools, which does not exist"));
  create_symlink(rig.folder.write("other/file", "x").parent_path(), rig.folder / "work/cache");
  spec = {.write = {"cache"}};
  CHECK_THAT(ending(), Contains("is a link out of"));
}

TEST_CASE("nothing runs when bwrap is missing or refuses", "[sandbox]") {
  const TempDir programs;
  WorldRig rig{[&](auto& host_context) { host_context.environment["PATH"] = programs.path(); }};
  const auto attempt = [&] {
    return RigPeer{rig, rig.script("touch ran"), {.sandbox = SandboxSpec{}}}.ending();
  };
  const auto missing = attempt();
  CHECK(missing.cause == ChannelEnded::Cause::other);
  CHECK_THAT(missing.detail, Contains("bwrap, which is not on PATH"));

  permissions(programs.write("bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1"),
              std::filesystem::perms::owner_all);
  CHECK(attempt().detail == "could not be started: bwrap could not set up its sandbox "
                            "(`roomhost doctor` names the cure): bwrap: No permissions");
  CHECK_FALSE(exists(rig.folder / "ran"));
}
