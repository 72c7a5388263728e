#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/exit_status.hpp>
#include <roomhost/node/commands/serve/node.hpp>
#include <roomhost/storage/sqlite/sqlite_store.hpp>
#include <roomhost/transport/http/fetch.hpp>
#include <roomhost/transport/system_world.hpp>
#include <support/files.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {

TEST_CASE("a node whose host crashes turns unready, and ends with a failure", "[L12]") {
  const TempDir folder;
  const TempDir workspace;
  boost::asio::io_context loop{1};
  serve::NodeParts parts;
  parts.environment = current_environment();
  parts.rooms_dir = parts.state_dir = folder.path();
  parts.store = *open_sqlite_store(loop, folder.path(), 1);
  parts.server = *httpd::Server::listen(loop, {"127.0.0.1"});
  parts.admin_hash = sha256_hex("token");
  msg::HostService host;
  parts.make_engine = [&](HostOptions options, auto* on, auto* system) {
    auto engine = make_engine(std::move(options), on, system);
    host = engine->host();
    return engine;
  };

  Fetcher fetcher{loop, {}};
  std::list<Fetch> fetches;
  const auto url = parts.server->url();
  const auto ask = [&](std::string method, const std::string& path, std::string body,
                       std::function<void(const HttpAnswer&)> then) {
    HttpRequest request{std::move(method),
                        *HttpUrl::parse(url + path),
                        {{"Authorization", "Bearer token"}},
                        std::move(body)};
    const auto done = [then](const Result<HttpAnswer>& answer) {
      then(answer ? *answer : HttpAnswer{});
    };
    fetches.push_back(fetcher.start(std::move(request), {.done = done}));
  };

  // This server ends only when it is made to, so the node is still there to be asked.
  const auto spec =
      R"({"workspace":")" + workspace.path().string() +
      R"(","mcpServers":{"slow":{"command":"sleep","args":["600"],"required":false}}})";
  std::string metrics;
  unsigned readiness = 0;
  std::function<void()> crash_once_starting = [&] {
    ask("GET", "/v1/rooms/r", "", [&](const HttpAnswer& status) {
      if (status.body.find("connecting") == std::string::npos)
        return crash_once_starting();
      caf::anon_send(caf::actor_cast<caf::actor>(std::exchange(host, nullptr)), msg::Throw{});
      ask("GET", "/metrics", "", [&](const HttpAnswer& first) {
        metrics = first.body;
        ask("GET", "/readyz", "", [&](const HttpAnswer& ready) { readiness = ready.head.status; });
      });
    });
  };
  ask("PUT", "/v1/rooms/r", spec, [&](const HttpAnswer& put) {
    REQUIRE(put.head.status == 201);
    ask("POST", "/v1/rooms/r/start", "", [](const HttpAnswer&) {});
    crash_once_starting();
  });

  serve::Log log{serve::LogFormat::text, serve::LogLevel::error};
  const auto outcome = serve::run_node(loop, std::move(parts), log);
  REQUIRE_FALSE(outcome);
  CHECK_THAT(outcome.error().message(), Catch::StartsWith("internal: the host actor threw"));
  CHECK(exit_status_of(outcome.error()) != ExitStatus::done);
  CHECK(readiness == 503);
  CHECK_THAT(metrics, Catch::Contains(R"(errors_total{code="internal",source="warning"} 1)"));
}

} // namespace roomhost::test
