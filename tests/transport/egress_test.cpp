// The proxy and the forwarded ports, over sockets. Every target is a loopback port of the test's
// own; tests/node/api/network.test.mjs has names, in a network of its own.

#include "http_rig.hpp"

#include <roomhost/messages/allow_list.hpp>
#include <roomhost/transport/egress/egress.hpp>
#include <roomhost/transport/http/dialer.hpp>

#include <fmt/core.h>

#include <arpa/inet.h>
#include <csignal>

namespace roomhost::test::egress_cases {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;

constexpr std::string_view established = "HTTP/1.1 200 Connection established\r\n\r\n";

/// The test's end of a connection.
struct Peer {
  Descriptor socket;
  std::string got;
  bool ended = false;
  bool was_reset = false;

  void send(std::string_view bytes) const { REQUIRE(try_send(bytes) == bytes.size()); }
  std::size_t try_send(std::string_view bytes) const {
    return std::max<ssize_t>(
        0, ::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  }
  void end_output() const { ::shutdown(socket.get(), SHUT_WR); }
  void read() {
    std::array<char, 64 * kib> buffer;
    const auto size = ::recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    got.append(buffer.data(), std::max<ssize_t>(size, 0));
    was_reset = was_reset || (size < 0 && errno != EAGAIN);
    ended = ended || was_reset || size == 0;
  }
};

struct Listener {
  Listener() {
    socklen_t size = sizeof address;
    REQUIRE(::bind(socket.get(), name(), size) == 0);
    REQUIRE(::listen(socket.get(), 8) == 0);
    ::getsockname(socket.get(), name(), &size);
  }
  sockaddr* name() { return reinterpret_cast<sockaddr*>(&address); }
  std::uint16_t port() const { return ntohs(address.sin_port); }
  std::string text() const { return fmt::format("127.0.0.1:{}", port()); }
  Descriptor accept() const {
    return Descriptor{::accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC)};
  }

  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

struct EndingLease final : Lease {
  Clock::time_point deadline() const override { return end; }
  std::shared_ptr<void> follow(std::function<void()>) override { return {}; }
  void claim(const std::filesystem::path&, std::function<void(Error)>, Handler<Release>) override {}

  Clock::time_point end = Clock::time_point::max();
};

/// A sandbox that may reach `server`, and not `other`.
struct Sandbox {
  void start(const EgressLimits& limits = {}, const Environment& node = {}) {
    const auto dialer = std::make_shared<Dialer>(loop, ProxyRules{node});
    dialer->set_lease(lease);
    context.sandbox = SandboxSpec{.allow = {server.text()}};
    context.on_denied = [this](std::string why) { denied.push_back(std::move(why)); };
    ProcessSpec process;
    add_egress(dialer, process, context, limits);
  }

  void until(const std::function<bool()>& condition) {
    const auto watchdog = std::chrono::steady_clock::now() + std::chrono::minutes{1};
    while (!condition()) {
      if (std::chrono::steady_clock::now() > watchdog)
        FAIL("gave up waiting");
      loop.restart();
      loop.run_one_for(Millis{1});
    }
  }

  Peer open(std::string_view first_bytes, std::uint16_t port = sandbox_proxy_port) {
    Peer peer{Descriptor{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)}};
    REQUIRE(::connect(peer.socket.get(), inside.name(), sizeof inside.address) == 0);
    peer.send(first_bytes);
    for (const auto& forward : context.forwards)
      if (forward.port == port)
        forward.serve(accept(inside).socket.release());
    return peer;
  }

  Peer accept(const Listener& listener) {
    Descriptor socket;
    until([&] { return static_cast<bool>(socket = listener.accept()); });
    return {std::move(socket)};
  }

  /// What has come, once it ends in `last` or the input has ended.
  std::string read(Peer& peer, std::string_view last = {}) {
    until([&] {
      peer.read();
      return peer.ended || (!last.empty() && peer.got.ends_with(last));
    });
    return std::exchange(peer.got, {});
  }

  std::string answer_to(std::string_view request) {
    auto peer = open(request);
    return read(peer);
  }

  std::string connect_line() const { return "CONNECT " + server.text() + " HTTP/1.1\r\n\r\n"; }

  std::pair<Peer, Peer> tunnel() {
    auto program = open(connect_line());
    REQUIRE(read(program, "\r\n\r\n") == established);
    return {std::move(program), accept(server)};
  }

  void until_idle() {
    until([&] { return loop.restart(), loop.poll(), loop.stopped(); });
  }

  boost::asio::io_context loop;
  Listener inside, server, other;
  std::shared_ptr<EndingLease> lease = std::make_shared<EndingLease>();
  LaunchContext context;
  std::vector<std::string> denied;
};

} // namespace

TEST_CASE("only a sandbox with an allow-list gets a proxy, and variables that name it", "[S5]") {
  boost::asio::io_context loop;
  const Environment inherited{{"HTTPS_PROXY", "http://me:secret@outer"}, {"no_proxy", "*"}};
  ProcessSpec process{.env = inherited};
  LaunchContext context;
  const auto add = [&] { add_egress(std::make_shared<Dialer>(loop), process, context); };
  for (const auto& sandbox : {std::optional<SandboxSpec>{}, {{}}, {{.network = false}}}) {
    context.sandbox = sandbox;
    add();
    CHECK((process.env == inherited && context.forwards.empty()));
  }
  context.forwards = {{sandbox_relay_port}};
  add();
  CHECK(process.env == Environment{{"no_proxy", "*"}});

  process.env = inherited;
  context.sandbox->allow = {"example.org", "localhost:5432", "127.0.0.1:5432", "10.0.0.7:6379"};
  add();
  for (const auto* name : {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "ALL_PROXY"})
    CHECK(process.env[name] == "http://127.0.0.1:61080");
  CHECK(process.env["no_proxy"] == "localhost,127.0.0.1,::1");
  REQUIRE(context.forwards.size() == 3);
  CHECK(context.forwards[2].port == 5432);
  for (const auto port : {sandbox_proxy_port, sandbox_relay_port})
    CHECK(!check_allow_entry(fmt::format("localhost:{}", port)));
}

TEST_CASE_METHOD(Sandbox, "a tunnel and a forwarded port carry bytes, and each way ends alone",
                 "[S5]") {
  start();
  const bool tunnels = GENERATE(true, false);
  const bool program_ends_first = GENERATE(true, false);
  auto program = tunnels ? open(connect_line() + "early") : open("early", server.port());
  auto far = accept(server);
  CHECK(read(far, "early") == "early");
  if (tunnels)
    CHECK(read(program, "\r\n\r\n") == established);
  auto& first = program_ends_first ? program : far;
  auto& second = program_ends_first ? far : program;
  first.send("one");
  ::send(first.socket.get(), "!", 1, MSG_OOB);
  first.send("two");
  first.end_output();
  CHECK(read(second) == "onetwo");
  second.send("three");
  second.end_output();
  CHECK(read(first) == "three");
  CHECK((!first.was_reset && !second.was_reset));
  until_idle();
}

TEST_CASE_METHOD(Sandbox, "a tunnel whose reader stalls holds its writer up, and no other",
                 "[S5]") {
  start();
  auto [program, far] = tunnel();
  std::string sent;
  for (std::size_t round = 0, moved = 1; moved > 0; ++round) {
    const std::string block(100'003, static_cast<char>(round));
    moved = far.try_send(block);
    sent.append(block, 0, moved);
    moved += loop.poll();
    REQUIRE(sent.size() < 256 * mib);
  }
  auto [second, second_far] = tunnel();
  second_far.send("aside");
  CHECK(read(second, "aside") == "aside");
  far.end_output();
  const bool whole = read(program) == sent;
  CHECK(whole);
}

TEST_CASE_METHOD(Sandbox, "a peer that goes away ends its tunnel, and raises no SIGPIPE", "[S5]") {
  start();
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  auto [program, far] = tunnel();
  SECTION("while it is written to") {
    far.socket = {};
    program.send("one");
    loop.run_one();
    program.send("two");
    read(program);
  }
  SECTION("with a reset") {
    const linger at_once{1, 0};
    ::setsockopt(far.socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    far.socket = {};
    read(program);
    CHECK(program.was_reset);
  }
  until_idle();
  CHECK(std::signal(SIGPIPE, before) == SIG_DFL);
}

TEST_CASE_METHOD(Sandbox, "plain HTTP passes one request, to the host in its target", "[S5]") {
  start();
  const auto [framing, body, passed] = GENERATE(table<std::string, std::string, std::string>({
      {"Content-Length: 5", "hello", "hello"},
      {"Transfer-Encoding: chunked", "02;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nHost: b\r\n\r\n",
       "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"},
  }));
  auto program = open(fmt::format(
      "POST http://{}?q HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: a\r\nUpgrade: h2c\r\n"
      "Connection: X-Hop, Content-Length\r\nX-Hop: 1\r\nX-Kept: 1\r\n{}\r\n\r\n",
      server.text(), framing));
  auto far = accept(server);
  CHECK(read(far, "\r\n\r\n") ==
        fmt::format("POST /?q HTTP/1.1\r\nHost: {}\r\nX-Kept: 1\r\n{}\r\nConnection: close\r\n\r\n",
                    server.text(), framing));
  far.send("HTTP/1.1 100 Continue\r\n\r\n");
  CHECK(read(program, "\r\n\r\n") == "HTTP/1.1 100 Continue\r\n\r\n");
  program.send(body + "GET http://" + other.text() + "/ HTTP/1.1\r\n\r\n");
  program.end_output();
  CHECK(read(far) == passed);
  far.send("HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nok");
  far.socket = {};
  CHECK(read(program) == "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok");
  CHECK(!other.accept());
  until_idle();
}

TEST_CASE_METHOD(Sandbox, "a refusal tells the program and the room why", "[S5]") {
  start();
  const auto why = other.text() + " is not on the sandbox's allow-list";
  for (const auto& line : {"CONNECT " + other.text(), "GET http://" + other.text() + "/?secret"})
    CHECK_THAT(answer_to(line + " HTTP/1.1\r\nHost: " + server.text() + "\r\n\r\n"),
               StartsWith("HTTP/1.1 403 roomhost: " + why + "\r\n") && EndsWith(why + "\n"));
  CHECK(denied == std::vector{why, why});
  CHECK_THAT(answer_to(fmt::format("CONNECT 0x7f.1:{} HTTP/1.1\r\n\r\n", server.port())),
             StartsWith("HTTP/1.1 403") && Contains("four decimal numbers"));
  CHECK(denied.size() == 3);
  CHECK((!server.accept() && !other.accept()));
}

TEST_CASE_METHOD(Sandbox, "a request that could be read in two ways is not passed on", "[S5]") {
  start({.head_bytes = 200});
  const auto get = "GET http://" + server.text() + "/ HTTP/1.1\r\n";
  for (const auto& head :
       {"GET / HTTP/1.1\r\nHost: " + server.text(), "GET https://" + server.text() + " HTTP/1.1",
        "GET http://me:secret@" + server.text() + " HTTP/1.1", "CONNECT " + server.text(),
        get + "A: b\r\n folded", get + "A : b", get + "A: b\rHost: c", get + "Content-Length: -1",
        get + "Content-Length: 1\r\nTransfer-Encoding: chunked", get + "Transfer-Encoding: gzip"})
    CHECK_THAT(answer_to(head + "\r\n\r\n"), StartsWith("HTTP/1.1 400") && !Contains("secret"));
  CHECK_THAT(answer_to(get + std::string(200, 'a')),
             StartsWith("HTTP/1.1 431") && Contains("more than 200 bytes"));
  CHECK(!server.accept());
}

TEST_CASE_METHOD(Sandbox, "a target that fails is a 502 that names the cause", "[S5]") {
  start();
  auto program = open("GET http://" + server.text() + " HTTP/1.1\r\n\r\n");
  const auto far = accept(server);
  far.send("SSH-2.0\r\n\r\n");
  CHECK_THAT(read(program), StartsWith("HTTP/1.1 502") && Contains("not valid HTTP"));
  // Its accepted connection keeps the port from others.
  server.socket = {};
  CHECK_THAT(answer_to(connect_line()), StartsWith("HTTP/1.1 502") && Contains("refused"));
  auto forwarded = open("", server.port());
  read(forwarded);
  CHECK(forwarded.was_reset);
  CHECK(denied.empty());
}

TEST_CASE_METHOD(Sandbox, "a head and a dial have deadlines", "[S5]") {
  SECTION("the head") {
    start({.head_timeout = Millis{20}});
    CHECK_THAT(answer_to("CONNECT "), Contains("did not come within 20 ms"));
  }
  SECTION("the dial") {
    start({.dial_timeout = Millis{20}}, {{"https_proxy", other.text()}});
    CHECK_THAT(answer_to(connect_line()), StartsWith("HTTP/1.1 504") && Contains("within 20 ms"));
  }
  until_idle();
}

TEST_CASE_METHOD(Sandbox, "a sandbox has only so many connections", "[S5]") {
  start({.connections = 1});
  {
    const auto held = tunnel();
    CHECK_THAT(answer_to(""), StartsWith("HTTP/1.1 503") && Contains("has 1 open"));
    auto forwarded = open("", server.port());
    CHECK(read(forwarded).empty());
    CHECK(denied.size() == 2);
  }
  until_idle();
  tunnel();
}

TEST_CASE_METHOD(Sandbox, "the node's own proxy dials, and keeps its credential", "[S5]") {
  Environment node{{"HTTPS_PROXY", "http://me:secret@" + other.text()}};
  SECTION("unless the target is an exception") {
    node["NO_PROXY"] = "127.0.0.0/8";
    start({}, node);
    tunnel();
    CHECK(!other.accept());
    return;
  }
  start({}, node);
  // Of the two addresses of localhost only one is listed, so the name is not passed on.
  auto program = open(fmt::format("CONNECT localhost:{} HTTP/1.1\r\n\r\n", server.port()));
  auto outer = accept(other);
  const auto asked = read(outer, "\r\n\r\n");
  CHECK_THAT(asked, StartsWith("CONNECT " + server.text()) && Contains("Basic bWU6c2VjcmV0"));
  SECTION("a server that speaks first loses nothing") {
    outer.send("HTTP/1.0 200 OK\r\nVia: outer\r\n\r\nhello");
    CHECK(read(program, "hello") == std::string{established} + "hello");
  }
  SECTION("of its refusal only the status is shown") {
    outer.send("HTTP/1.1 407 bWU6c2VjcmV0\r\n\r\n" + asked);
    CHECK_THAT(read(program), Contains("the node's proxy answered HTTP 407") && !Contains("bWU6"));
  }
  CHECK(!server.accept());
}

TEST_CASE_METHOD(Sandbox, "nothing leaves a sandbox once the lease has run out", "[S5]") {
  start();
  auto [program, far] = tunnel();
  lease->end = Lease::Clock::now();
  program.send("late");
  CHECK(read(far).empty());
  CHECK(answer_to(connect_line()).empty());
  auto forwarded = open("", server.port());
  CHECK(read(forwarded).empty());
  CHECK(!server.accept());
}

TEST_CASE_METHOD(Sandbox, "dropping the forwards ends every connection, and leaves no work",
                 "[S5]") {
  start({}, {{"https_proxy", other.text()}});
  const auto sockets_before = open_sockets();
  {
    std::array peers{open("CONN"), open(connect_line()), accept(other), open("", server.port()),
                     accept(server)};
    loop.poll();
    context.forwards.clear();
    loop.restart();
    loop.poll();
    CHECK(loop.stopped());
    for (auto& peer : peers)
      read(peer);
  }
  CHECK(open_sockets() == sockets_before);
}

} // namespace roomhost::test::egress_cases
