#include "http_rig.hpp"

#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_client.hpp>
#include <roomhost/transport/http/response_parser.hpp>

#include <support/files.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

#include <fcntl.h>

namespace roomhost::test {
namespace {

using Catch::Contains;

/// A client, asked one thing at a time.
class Fetcher {
public:
  explicit Fetcher(HttpRig& rig, std::string ca_file = {})
      : rig_{rig}, client_{std::make_shared<Dialer>(rig.loop), std::move(ca_file)} {}

  /// "STATUS BODY", or the error's detail.
  std::string operator()(const std::string& url, Headers headers = {}, std::string body = "sent") {
    HttpRequest request{"POST", *HttpUrl::parse(url), std::move(headers), std::move(body)};
    std::optional<std::string> outcome;
    boost::asio::co_spawn(rig_.loop, fetch(std::move(request)),
                          [&](const std::exception_ptr&, std::string text) { outcome = text; });
    rig_.until([&] { return outcome.has_value(); });
    return *outcome;
  }

  bool may_have_arrived = false;

private:
  boost::asio::awaitable<std::string> fetch(HttpRequest request) {
    CancelScope scope{rig_.loop};
    HttpExchange exchange{client_, scope};
    const auto head = co_await exchange.send(std::move(request));
    may_have_arrived = exchange.may_have_arrived();
    if (!head)
      co_return head.error().detail;
    const auto body = co_await exchange.read_all(mib);
    if (!body)
      co_return body.error().detail;
    co_return fmt::format("{} {}", head->status, *body);
  }

  HttpRig& rig_;
  HttpClient client_;
};

/// Two authorities, and a certificate from the first for the given names.
struct TestCertificates {
  explicit TestCertificates(std::string_view names) {
    make("ca", "");
    make("other", "");
    make("server", fmt::format("-CA ca.pem -CAkey ca.key -addext subjectAltName={}", names));
  }

  void make(std::string_view name, std::string_view options) const {
    const auto command = fmt::format(
        "cd '{0}' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 "
        "-subj /CN={1} -keyout {1}.key -out {1}.pem {2} 2>/dev/null",
        folder.path().string(), name, options);
    REQUIRE(std::system(command.c_str()) == 0);
  }

  std::vector<std::string> server() const { return {folder / "server.pem", folder / "server.key"}; }

  TempDir folder;
};

} // namespace

TEST_CASE("requests share one connection that no child could inherit") {
  HttpRig rig;
  Fetcher fetch{rig};
  CHECK(fetch(rig.url("/reply?body=one")) == "200 one");
  CHECK(fetch(rig.url("/reply?status=204")) == "204 ");
  CHECK(fetch(rig.url("/reply?bytes=300000")).size() == 300'004);
  CHECK(rig.request("POST", 3)["socket"].text() == "1");
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"})
    if (const int descriptor = std::stoi(entry.path().filename());
        descriptor > 2 && entry.is_socket())
      CHECK(::fcntl(descriptor, F_GETFD) == FD_CLOEXEC);
}

TEST_CASE("an idle connection goes when the peer closes it or when it has grown old") {
  HttpRig rig;
  Fetcher fetch{rig};
  const auto before = open_sockets();
  CHECK(fetch(rig.url("/reply?close")) == "200 ");
  rig.until([&] { return !rig.seen("event", "closed").empty(); });
  CHECK(fetch(rig.url("/reply")) == "200 ");
  CHECK(rig.request("POST", 2)["socket"].text() == "2");
  CHECK(open_sockets() == before + 1);
  rig.until_idle();
  CHECK(open_sockets() == before);
}

TEST_CASE("a connection is kept for less time than its server keeps it") {
  const auto lifetime = [](const std::string& header) {
    const auto text = "HTTP/1.1 204 OK\r\n" + header + "\r\n\r\n";
    ResponseParser parser;
    parser.commit(text.copy(parser.space().data(), text.size()));
    REQUIRE(parser.advance());
    return parser.idle_lifetime().count();
  };
  CHECK(lifetime("Keep-Alive: timeout=2") == 1000);
  CHECK(lifetime("keep-alive: max=100, Timeout = 1") == 500);
  CHECK(lifetime("Keep-Alive: timeout=5,max=1") == 4000);
  CHECK(lifetime("Keep-Alive: timeout=600") == 4000);
  for (const auto* silent : {"Server: x", "Keep-Alive: max=5", "Keep-Alive: timeout=soon"})
    CHECK(lifetime(silent) == 1500);
}

TEST_CASE("a connection is not used past the time that its server gave") {
  HttpRig rig;
  Fetcher fetch{rig};
  CHECK(fetch(rig.url("/reply?keep-alive=timeout%3D0")) == "200 ");
  CHECK(fetch(rig.url("/reply")) == "200 ");
  CHECK(rig.request("POST", 2)["socket"].text() == "2");
}

TEST_CASE("a connection that died while the loop was not looking is not used") {
  HttpRig rig;
  Fetcher fetch{rig};
  CHECK(fetch(rig.url("/reply")) == "200 ");
  rig.kill_server();
  CHECK_THAT(fetch(rig.url("/reply")), Contains("connection refused"));
  CHECK_FALSE(fetch.may_have_arrived);
}

TEST_CASE("localhost reaches a server on either family") {
  const auto address = GENERATE(as<std::string>{}, "127.0.0.1", "::1");
  HttpRig rig{{}, address};
  CHECK(Fetcher{rig}(rig.url("/reply", "http://localhost")) == "200 ");
}

TEST_CASE("a failure to connect names its cause and only the origin", "[P5]") {
  HttpRig rig;
  Fetcher fetch{rig};
  const DeafPort port{false};
  CHECK(fetch(port.url("http://me:secret@127.0.0.1") + "/secret?key=secret") ==
        "could not be reached at " + port.url() + ": connection refused");
  CHECK_FALSE(fetch.may_have_arrived);
  // The C library settles both of these names by itself, with no query.
  CHECK_THAT(fetch("http://empty..label/"), Contains("the DNS lookup failed"));
  CHECK(fetch(rig.url("/reply", "http://127.1")) == "200 ");
}

TEST_CASE("headers arrive as given and cannot reframe the request") {
  HttpRig rig;
  Fetcher fetch{rig};
  const auto url = rig.url("/reply", "http://me:pw@127.0.0.1");
  CHECK(fetch(url, {{"X-Key", "a b"}, {"content-LENGTH", "0"}, {"Transfer-Encoding", "chunked"}}) ==
        "200 ");
  const auto first = rig.request("POST");
  CHECK(first["body"].string() == "sent");
  CHECK(first["headers"]["x-key"].string() == "a b");
  CHECK(first["headers"]["authorization"].string() == "Basic bWU6cHc=");
  CHECK(fetch(url, {{"authorization", "Bearer mine"}}) == "200 ");
  CHECK(rig.request("POST", 2)["headers"]["authorization"].string() == "Bearer mine");

  for (const Headers& bad : {Headers{{"X-Key", "secret\r\nX-More: 1"}}, Headers{{"X", "secret\n"}},
                             Headers{{"X: secret\r\nY", "1"}}, Headers{{"", "secret"}}})
    CHECK_THAT(fetch(url, bad), Contains("cannot be sent") && !Contains("secret"));
  CHECK(rig.requests("POST").size() == 2);
}

TEST_CASE("301, 307 and 308 are followed within the origin and a few times", "[P7]") {
  HttpRig rig;
  Fetcher fetch{rig};
  const auto redirect = [&](int status, std::string_view to) {
    return fetch(rig.url(fmt::format("/reply?status={}&{}", status, query_pair("location", to))));
  };
  CHECK(redirect(307, "/reply?body=there") == "200 there");
  CHECK(rig.request("POST", 2)["body"].string() == "sent");
  CHECK(redirect(308, rig.url("/reply?body=there")) == "200 there");
  CHECK(redirect(302, "/reply") == "302 ");
  CHECK(redirect(301, "/reply?body=there") == "200 there");
  CHECK(rig.request("POST", 7)["body"].string() == "sent");
  for (const int status : {301, 307})
    CHECK_THAT(redirect(status, rig.url("/reply?key=secret", "http://localhost")),
               Contains("another origin") && !Contains("secret"));
  rig.request("POST", 9);
  CHECK(rig.requests("POST").size() == 9);
  CHECK(redirect(307, "#again") == "redirected the request more than 5 times");
}

TEST_CASE("every framing of a response is read and a broken one is an error") {
  HttpRig rig;
  Fetcher fetch{rig};
  const auto raw = [&](std::string_view text, std::size_t padded = 0) {
    // A client of its own, since the server closes after each without saying so.
    return Fetcher{rig}(rig.url(fmt::format("/raw?bytes={}&{}", padded, query_pair("text", text))));
  };
  const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  CHECK(raw("HTTP/1.0 200 OK\r\n\r\nto the end") == "200 to the end");
  CHECK(raw("HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok") ==
        "200 ok");
  CHECK(raw(chunked + "1;x=y\r\no\r\n1\r\nk\r\n0\r\nTrailer: 1\r\n\r\n") == "200 ok");
  CHECK_THAT(raw(chunked + "1\r\no\r\n"), Contains("before it had answered in full"));
  CHECK_THAT(raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok"), Contains("before it had"));
  CHECK_THAT(raw("SSH-2.0-OpenSSH\r\n\r\n"), Contains("not valid HTTP"));
  CHECK_THAT(raw("HTTP/1.1 200 OK\r\nX: ", mib), Contains("header limit"));
  CHECK_THAT(raw(chunked + "1;", mib), Contains("header limit"));
  CHECK(fetch(rig.url("/reply?bytes=2000000")) == "answered with over 1048576 bytes");
}

TEST_CASE("a refusal that comes before the request has been read is still reported") {
  HttpRig rig;
  CHECK(Fetcher{rig}(rig.url("/reply?unread"), {}, std::string(32 * mib, 'x')) == "413 ");
}

TEST_CASE("TLS checks the name or the address against the given authority") {
  const TestCertificates certificates{"DNS:localhost,IP:127.0.0.1"};
  HttpRig rig{certificates.server()};
  Fetcher fetch{rig, certificates.folder / "ca.pem"};
  const auto by_name = rig.url("/reply?bytes=100000", "https://localhost");
  CHECK(fetch(by_name, {}, std::string(100'000, 'x')).size() == 100'004);
  CHECK(fetch(by_name).size() == 100'004);
  CHECK(fetch(rig.url("/reply", "https://127.0.0.1")) == "200 ");
  CHECK(rig.request("POST", 1)["sni"].string() == "localhost");
  CHECK(rig.request("POST", 2)["socket"].text() == "1");
  CHECK(rig.request("POST", 3)["sni"].is_false());
}

TEST_CASE("a redirect from https to the same host over http stays with TLS", "[P7]") {
  const TestCertificates certificates{"IP:127.0.0.1"};
  HttpRig rig{certificates.server()};
  Fetcher fetch{rig, certificates.folder / "ca.pem"};
  const auto moved = "/reply?status=307&" + query_pair("location", rig.url("/reply?body=there"));
  CHECK(fetch(rig.url(moved, "https://127.0.0.1")) == "200 there");
}

TEST_CASE("TLS refuses a certificate for another name") {
  const TestCertificates certificates{"DNS:elsewhere.test"};
  HttpRig rig{certificates.server()};
  Fetcher fetch{rig, certificates.folder / "ca.pem"};
  CHECK_THAT(fetch(rig.url("/reply", "https://localhost")), Contains("hostname mismatch"));
  CHECK_THAT(fetch(rig.url("/reply", "https://127.0.0.1")), Contains("IP address mismatch"));
  CHECK_FALSE(fetch.may_have_arrived);
  CHECK(rig.requests("POST").empty());
}

TEST_CASE("TLS refuses an unknown authority until the caFile names it") {
  const TestCertificates certificates{"IP:127.0.0.1"};
  const auto& folder = certificates.folder;
  HttpRig rig{certificates.server()};
  const auto url = rig.url("/reply", "https://127.0.0.1");
  CHECK_THAT(Fetcher{rig}(url), Contains("certificate is not trusted: unable to"));

  Fetcher fetch{rig, folder / "trusted.pem"};
  CHECK_THAT(fetch(url), Contains("caFile") && Contains("no such file"));
  folder.write("trusted.pem", "not a certificate");
  CHECK_THAT(fetch(url), Contains("caFile") && Contains("PEM"));
  std::filesystem::rename(folder / "other.pem", folder / "trusted.pem");
  CHECK_THAT(fetch(url), Contains("certificate is not trusted: unable to"));
  CHECK(rig.requests("POST").empty());
  std::filesystem::rename(folder / "ca.pem", folder / "trusted.pem");
  CHECK(fetch(url) == "200 ");
}

TEST_CASE("channels and resolvers trust their own caFile") {
  const TestCertificates certificates{"DNS:localhost"};
  const std::string ca_file = certificates.folder / "ca.pem";
  HttpRig rig{certificates.server()};
  const auto url = [&](std::string_view target) { return rig.url(target, "https://localhost"); };
  for (const auto& server : {HttpServer{url("/mcp?get=open"), {}, HttpTransport::unstated, ca_file},
                             HttpServer{url("/sse"), {}, HttpTransport::sse, ca_file}}) {
    HttpProbe probe{rig, server};
    if (server.transport != HttpTransport::sse)
      probe.shake_hands();
    CHECK(probe.call("sized", R"({"bytes":1000000,"sse":true})").text().size() == 1'000'000);
    probe.close();
  }

  bool resolved = false;
  const auto resolution = rig.world.resolve(
      {url("/reply?" + query_pair("body", R"({"mcpServers":{}})")), {}, ca_file}, {},
      [&](const Result<ResolvedServers>& answer) { resolved = bool{answer}; });
  rig.until_idle();
  CHECK(resolved);
}

TEST_CASE("TLS to a server that speaks plain HTTP says that the handshake failed") {
  HttpRig rig;
  CHECK_THAT(Fetcher{rig}(rig.url("/", "https://127.0.0.1")), Contains("TLS handshake failed"));
}

} // namespace roomhost::test
