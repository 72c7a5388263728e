#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <fcntl.h>
#include <sys/resource.h>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

struct ForwardedPorts {
  /// Each port answers with its own number.
  LaunchContext forwarding(std::initializer_list<std::uint16_t> ports) {
    LaunchContext context{.sandbox = SandboxSpec{.allow = {"example.org"}}};
    for (const auto port : ports)
      context.forwards.push_back({port, [port, served = served](int number) {
                                    const Descriptor socket{number};
                                    ++*served;
                                    CHECK(fcntl(number, F_GETFD) == FD_CLOEXEC);
                                    CHECK(dprintf(number, "%d\n", port) > 0);
                                  }});
    return context;
  }

  static ProcessSpec bash(const std::string& text) {
    return {{"bash", "-c", "ask() { cat < /dev/tcp/127.0.0.1/$1; }; " + text},
            {{"PATH", "/usr/bin:/bin"}},
            "/"};
  }

  std::shared_ptr<int> served = std::make_shared<int>();
  WorldRig rig;
};

} // namespace

TEST_CASE_METHOD(ForwardedPorts, "a restricted sandbox reaches only its forwarded ports", "[S5]") {
  const auto descriptors =
      (RigPeer{rig, bash("true")}.ending(), rig.run_out(), open_descriptor_count());
  RigPeer peer{rig, bash(R"sh(
    ask 61081; ask 80; ask 61082 || echo false
    grep -c : /proc/net/dev
    grep -cE '^Cap(Inh|Prm|Eff|Bnd|Amb):.0+$' /proc/self/status
    ls -l /proc/[0-9]*/fd | grep -c socket:)sh"),
               forwarding({sandbox_relay_port, 80})};
  CHECK(peer.next_text() == "61081");
  CHECK(peer.next_text() == "80");
  CHECK(peer.next_text() == "false");
  CHECK(peer.next_text() == "1");
  CHECK(peer.next_text() == "5");
  CHECK(peer.next_text() == "0");

  REQUIRE(peer.close());
  CHECK(served.use_count() == 1);
  REQUIRE(rig.run_out());
  CHECK(open_descriptor_count() == descriptors);
}

TEST_CASE_METHOD(ForwardedPorts, "nothing runs if a port cannot be forwarded", "[S5]") {
  auto context = forwarding({5432, 5432});
  context.sandbox->write = {rig.folder.path()};
  CHECK_THAT(RigPeer(rig, rig.script("touch ran"), std::move(context)).ending().detail,
             Contains("port 5432 of its sandbox cannot be forwarded: Address already in use"));
  REQUIRE(rig.run_out());
  CHECK_FALSE(exists(rig.folder / "ran"));
  CHECK(served.use_count() == 1);
}

TEST_CASE_METHOD(ForwardedPorts, "a connection waits while no descriptor is free", "[S5]") {
  RigPeer peer{rig, bash("echo 1; read; exec 3< /dev/tcp/127.0.0.1/80; echo 2; cat <&3"),
               forwarding({80})};
  peer.next();
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  peer.send("1");
  peer.next();
  const auto wakings = rig.loop.run_for(150ms);
  setrlimit(RLIMIT_NOFILE, &usual);

  CHECK(wakings < 20);
  CHECK(*served == 0);
  CHECK(peer.next_text() == "80");
}
