#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <csignal>

#include <fcntl.h>
#include <sys/resource.h>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

std::filesystem::path write_program(const WorldRig& rig, const char* name, const char* content) {
  auto path = rig.folder.write(name, content);
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

ChannelEnded ending_of(WorldRig& rig, ProcessSpec process) {
  RigPeer peer{rig, std::move(process)};
  auto ended = peer.ending();
  CHECK(peer.close());
  return ended;
}

} // namespace

TEST_CASE("a child gets its arguments and environment and nothing else", "[P3][P5]") {
  WorldRig rig;
  const Descriptor inheritable{open("/dev/null", O_RDONLY)};
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  auto process = rig.script("echo $PPID; echo $$; read done");
  process.argv.insert(process.argv.end(), {"", "$(two) words"});
  process.env["TOKEN"] = "a=b\nc";
  RigPeer peer{rig, process, {.claim = *rig.claim(rig.folder.path())}};
  const auto guard = std::filesystem::path{"/proc"} / std::to_string(peer.next_pid());
  const auto id = peer.next_pid();
  const auto child = std::filesystem::path{"/proc"} / std::to_string(id);
  std::signal(SIGPIPE, before);

  using namespace std::string_literals;
  CHECK_THAT(read_file(child / "cmdline"), Catch::EndsWith("\0\0$(two) words\0"s));
  CHECK(read_file(child / "environ") == "PATH=/usr/bin:/bin\0TOKEN=a=b\nc\0"s);
  CHECK(read_file(guard / "cmdline") == default_guard().native() + '\0');
  CHECK(read_file(guard / "environ").empty());
  CHECK(std::distance(std::filesystem::directory_iterator{child / "fd"}, {}) == 3);
  CHECK(std::filesystem::read_symlink(child / "cwd") == rig.folder.path());
  CHECK(getsid(id) == id);
  CHECK_THAT(read_file(child / "status"),
             Contains("SigBlk:\t0000000000000000") && Contains("SigIgn:\t0000000000000000"));
}

TEST_CASE("an environment larger than a socket's buffer arrives whole", "[P3]") {
  WorldRig rig;
  auto process = rig.script("echo $((${#A} + ${#B} + ${#C} + ${#D}))");
  for (const auto* name : {"A", "B", "C", "D"})
    process.env[name] = std::string(100'000, 'x');
  CHECK(RigPeer{rig, process}.next_text() == "400000");
}

TEST_CASE("a command is found on the child's PATH or from its folder", "[P3]") {
  WorldRig rig;
  rig.folder.write("first/tool", "not executable");
  write_program(rig, "second/tool", "#!/bin/sh\necho 2");
  const auto path = fmt::format("{0}/none:{0}/first:{0}/second", rig.folder.path().native());
  CHECK(RigPeer{rig, {{"tool"}, {{"PATH", path}}, "/"}}.next_text() == "2");
  CHECK(RigPeer{rig, {{"second/tool"}, {}, rig.folder.path()}}.next_text() == "2");
  CHECK(ending_of(rig, {{"tool"}, {{"PATH", ":/usr/bin"}}, rig.folder / "second"}).cause ==
        ChannelEnded::Cause::command_not_found);
}

TEST_CASE("each way of failing to start has its own message", "[fault6][P3]") {
  WorldRig rig;
  const auto missing = ending_of(rig, {{"no-such-server", "--key=hunter2"}});
  CHECK(missing.cause == ChannelEnded::Cause::command_not_found);
  CHECK(missing.detail ==
        R"(could not be started: the command "no-such-server" was not found on PATH)");

  const auto detail = [&](ProcessSpec process) {
    return ending_of(rig, std::move(process)).detail;
  };
  CHECK_THAT(detail({{rig.folder.write("plain", "#!/bin/sh")}}), Contains("is not executable"));
  CHECK_THAT(detail({{write_program(rig, "bare", "exit 0")}}), Contains("no #! line"));
  CHECK_THAT(detail({{write_program(rig, "orphan", "#!/no/python")}}), Contains("interpreter"));
  CHECK_THAT(detail({{"true"}, {}, "/no/folder"}), Contains(R"("/no/folder" does not exist)"));
  CHECK_THAT(detail({}), Contains("no command"));
  CHECK_THAT(detail({{"true"}, {{"A", std::string{"1\0B=2", 5}}}}), Contains("NUL"));
  CHECK(detail(rig.script("kill -USR1 $$")) == "was killed by SIGUSR1");
}

TEST_CASE("an exit is reported with the end of stderr and its secrets masked", "[fault6][P6]") {
  WorldRig rig;
  auto process = rig.script(R"(printf 'bad key %s\nsorry\n' "$KEY" >&2; exit 3)");
  process.env["KEY"] = "sk-123456";
  auto secrets = std::make_shared<Secrets>();
  secrets->add("sk-123456");
  RigPeer peer{rig, process, {}, {.secrets = secrets}};
  CHECK(peer.ending().detail == "exited with status 3: bad key *** sorry");
}

TEST_CASE("a missing guard is named", "[fault6]") {
  WorldRig rig{[](auto& host_context) { host_context.guard = "/no/guard"; }};
  CHECK_THAT(ending_of(rig, rig.script("true")).detail, Contains("guard /no/guard cannot be run"));
}

TEST_CASE("running out of descriptors at any step is an error that leaks none", "[P1]") {
  WorldRig rig;
  ending_of(rig, rig.script("true"));
  const auto descriptors = open_descriptor_count();
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  for (rlim_t spare = 2;; ++spare) {
    const rlimit tight{descriptors + spare, usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &tight);
    const auto ended = ending_of(rig, rig.script("true"));
    setrlimit(RLIMIT_NOFILE, &usual);
    if (spare > 2 && ended.detail == "exited with status 0")
      break;
    REQUIRE_THAT(ended.detail, Contains("Too many open files"));
    CHECK(ended.retryable);
  }
  CHECK(open_descriptor_count() == descriptors);
}

TEST_CASE("the guard's exec mode becomes the process in its file", "[N2]") {
  WorldRig rig;
  auto inner = rig.script(R"(echo "[\"$VALUE\", \"$OUTER\", \"$PWD\"]")");
  inner.env["VALUE"] = "${HOME} !cmd";
  const auto through_exec = [&](const std::string& content) {
    return ProcessSpec{{default_guard(), "exec", rig.folder.write("file", content)},
                       {{"OUTER", "leak"}}};
  };
  CHECK(RigPeer{rig, through_exec(encode_process(inner))}.next_text() ==
        fmt::format(R"(["${{HOME}} !cmd", "", "{}"])", rig.folder.path().native()));
  CHECK_THAT(ending_of(rig, through_exec(encode_process({{"absent"}}))).detail,
             Contains("status 127") && Contains("cannot run absent"));
  CHECK_THAT(ending_of(rig, through_exec("nonsense")).detail, Contains("does not describe"));
}
