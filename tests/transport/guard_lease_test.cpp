#include <roomhost/transport/guard/protocol.hpp>
#include <roomhost/transport/process/spawn.hpp>

#include "world_rig.hpp"

#include <catch2/catch.hpp>

#include <sys/wait.h>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;

TEST_CASE("a guard kills its tree when the last lease it was given runs out", "[P2]") {
  using guard::Command;
  using guard::Report;
  auto spawned = spawn_guard(default_guard(), nullptr);
  REQUIRE(spawned);
  const int control = spawned->control.get();
  const auto bytes = [](Command command) {
    return std::string{reinterpret_cast<const char*>(&command), sizeof command};
  };
  const auto next_report = [&] {
    Report report{};
    REQUIRE(read(control, &report, sizeof report) == sizeof report);
    return report;
  };

  const auto start = guard::Clock::now();
  const auto program = encode_process({{"sleep", "600"}});
  const auto commands = bytes({Command::Kind::launch, std::ssize(program)}) + program +
                        bytes(Command::at(Command::Kind::lease_until, start + 1ms)) +
                        bytes(Command::at(Command::Kind::lease_until, start + 300ms));
  REQUIRE(write(control, commands.data(), commands.size()) == std::ssize(commands));

  const auto ended = next_report();
  CHECK(guard::Clock::now() - start >= 300ms);
  CHECK(ended.kind == Report::Kind::exited);
  CHECK(WTERMSIG(ended.value) == SIGKILL);
  CHECK(next_report().kind == Report::Kind::empty);
  siginfo_t status{};
  CHECK(waitid(P_PIDFD, spawned->pidfd.get(), &status, WEXITED) == 0);
}
