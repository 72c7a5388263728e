#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <csignal>
#include <thread>

#include <malloc.h>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;

namespace {

std::string json_string_of(std::size_t bytes) {
  return '"' + std::string(bytes - 2, 'x') + '"';
}

/// Says its id, and reads nothing until it gets SIGUSR1. Then it echoes.
constexpr auto reads_when_told = R"(
  trap 'go=1' USR1; echo $$
  until [ "$go" ]; do sleep .02; done; exec cat)";

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

} // namespace

TEST_CASE("messages of any size up to the limit cross intact and in order", "[fault12]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("exec cat /dev/stdin")};
  const std::array sizes{65 * kib, std::size_t{2}, mib, 4 * kib - 1, 64 * kib - 1, 2 * mib};
  for (const auto size : sizes)
    peer.send(json_string_of(size));
  for (const auto size : sizes)
    CHECK((peer.next_text() == json_string_of(size)));
}

TEST_CASE("messages from another thread keep their order", "[P4]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("exec cat")};
  const std::jthread sender{[&] {
    for (int number = 0; number < 20'000; ++number)
      peer.send(std::to_string(number));
  }};
  int in_order = 0;
  while (in_order < 20'000 && peer.next_json().integer() == in_order)
    ++in_order;
  CHECK(in_order == 20'000);
}

TEST_CASE("an answer over the limit is named and the next one arrives", "[fault12][T8]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("exec cat")};
  peer.send(fmt::format(R"({{"result":{},"id":8}})", json_string_of(2 * mib)));
  peer.send("9");
  const auto unreadable = std::get<Unreadable>(peer.next());
  CHECK(unreadable.cause == Unreadable::Cause::too_large);
  CHECK(unreadable.answers == RequestId{8});
  CHECK(peer.next_text() == "9");
}

TEST_CASE("endless lines on both streams take bounded memory", "[P4][fault11][fault12]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(R"(
    head -c 10M /dev/zero | tr '\0' e >&2; printf ' the end' >&2
    head -c 64M /dev/zero; exit 1)")};
  const auto before = heap_bytes();
  std::size_t most = 0;
  rig.run_until([&] {
    most = std::max(most, heap_bytes());
    return !peer.arrived.empty();
  });
  CHECK(most < before + 6 * mib);
  const auto detail = peer.ending().detail;
  CHECK_THAT(detail, Catch::EndsWith("eee the end"));
  CHECK(detail.size() < 3 * kib);
}

TEST_CASE("noise between messages is passed over", "[P4][fault11]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(R"(printf 'Server ready!\n\n\r\n{"id":1}\r\n{"id":2}')")};
  CHECK(peer.next_text() == R"({"id":1})");
  CHECK(peer.next_text() == R"({"id":2})");
  CHECK(std::get<ChannelEnded>(peer.next()).detail == "exited with status 0");
}

TEST_CASE("an answer that a crash cuts short is reported as the crash", "[fault6]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script(R"(printf '{"id":1,"result":'; exit 9)")};
  CHECK(std::get<ChannelEnded>(peer.next()).detail == "exited with status 9");
}

TEST_CASE("what was written before an exit arrives before the end", "[P4]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("echo 0; read go; seq 1 5000")};
  peer.resumes = false;
  peer.next();
  peer.send("1");
  REQUIRE(rig.run_out());
  CHECK(peer.batches == 1);

  peer.channel->resume();
  peer.next();
  REQUIRE(peer.arrived.size() == 5000);
  CHECK(std::get<Json>(peer.arrived[4998]).text() == "5000");
  CHECK(std::holds_alternative<ChannelEnded>(peer.arrived.back()));
}

TEST_CASE("a flood waits for the sink and is drained by a close", "[P4]") {
  WorldRig rig;
  RigPeer flood{rig, rig.script("seq 1 300000; echo done > log")};
  flood.resumes = false;
  flood.next();
  CHECK(RigPeer{rig, rig.script("sleep .2; echo 1")}.next_text() == "1");
  CHECK(read_file(rig.folder / "log").empty());

  flood.channel->resume();
  REQUIRE(flood.close(1h));
  CHECK(read_file(rig.folder / "log") == "done\n");
  CHECK(flood.batches == 1);
}

TEST_CASE("a server that does not read holds up only its own messages", "[P4][fault10][T6]") {
  WorldRig rig;
  RigPeer deaf{rig, rig.script(reads_when_told)};
  const auto id = deaf.next_pid();
  auto receipt = std::make_shared<int>();
  const std::weak_ptr<int> held = receipt;
  deaf.channel->send({.text = json_string_of(mib), .request = {1}, .receipt = std::move(receipt)});
  deaf.channel->send({.text = "2", .request = {2}});
  deaf.channel->send({.text = "3", .role = Outgoing::Role::advisory});
  deaf.channel->withdraw({1}, R"("cancel 1")");
  deaf.channel->withdraw({2}, R"("cancel 2")");
  deaf.send("4");

  RigPeer other{rig, rig.script("exec cat")};
  other.channel->send({.text = "5", .role = Outgoing::Role::advisory});
  CHECK(other.next_text() == "5");
  CHECK_FALSE(held.expired());

  kill(id, SIGUSR1);
  CHECK(deaf.next_text().size() == mib);
  CHECK(held.expired());
  CHECK(deaf.next_text() == R"("cancel 1")");
  CHECK(deaf.next_text() == "4");
}

TEST_CASE("a peer that takes no input ends at its stall timeout", "[P4][T9]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("exec sleep 600"), {}, {.stall_timeout = 50ms}};
  peer.send(json_string_of(mib));
  CHECK(peer.ending().detail == "stopped reading its input");
}

TEST_CASE("replies to a peer that never reads cannot pile up without end", "[P4]") {
  WorldRig rig;
  RigPeer peer{rig, rig.script("exec sleep 600")};
  for (int replies = 0; replies < 40; ++replies)
    peer.send(json_string_of(mib));
  CHECK(peer.ending().detail == "stopped reading its input");
}

TEST_CASE("a live process that closes a stream has ended and raises no SIGPIPE", "[P4]") {
  WorldRig rig;
  RigPeer mute{rig, rig.script("exec sleep 600 >&-")};
  RigPeer deaf{rig, rig.script("exec <&-; echo 1; exec sleep 600")};
  deaf.next();
  // The guard has the pipe open for a moment too, so this is more than the pipe can take.
  deaf.send(json_string_of(mib));
  CHECK(deaf.ending().detail == "closed its input");
  CHECK(mute.ending().detail == "closed its output");
  CHECK(std::signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}
