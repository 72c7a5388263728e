#include "actors/real/fault_server.hpp"

#include <roomhost/messages/json/writer.hpp>

#include <thread>

namespace roomhost::test {
namespace {

using Catch::Contains;

/// `tests/peers/resolver.mjs`, as a command or over HTTP.
class FileResolver {
public:
  FileResolver(const RealHost& real, std::string_view kind) : real_{real} {
    constexpr std::string_view script = "tests/peers/resolver.mjs";
    const auto folder = real.dir().path().string();
    if (kind == "http")
      spec_ = HttpResolver{peer_.emplace(script, std::vector<std::string>{folder, "--http"}).url()};
    else
      spec_ = CommandResolver{{"node", source_path(script), folder}, {}, folder};
  }

  /// With static servers, which a resolver must keep from ever being used.
  RoomSettings settings(std::vector<ServerSpec> unused = {}) const {
    auto settings = settings_with(std::move(unused));
    settings.resolver = spec_;
    return settings;
  }

  /// Until the first of these, the resolver keeps its caller waiting.
  void answer(std::string_view text) const {
    std::filesystem::rename(real_.dir().write("next", text), real_.dir() / "answer");
  }

  void answer(FaultServer& server) const {
    JsonObject entry;
    if (std::holds_alternative<HttpServer>(server.spec.link))
      entry.add("url", server.http().url).add("headers", server.http().headers);
    else
      entry.add("command", "node").add("args", server.stdio().args).add("env", server.stdio().env);
    answer(JsonObject{}.add("mcpServers", JsonObject{}.add(server.spec.name, entry)).take());
  }

  /// All that it was asked, as an array.
  Json requests() const {
    auto lines = read_file(real_.dir() / "requests");
    std::replace(lines.begin(), lines.end(), '\n', ',');
    return must(Json::parse('[' + lines.substr(0, lines.rfind(',')) + ']'));
  }
  std::size_t times_asked() const { return requests().elements().size(); }

private:
  const RealHost& real_;
  std::optional<Peer> peer_;
  ResolverSpec spec_;
};

std::string token_of_server(RealHost& real, const RoomId& room) {
  const auto answer = must(real.call(room, "crm__surroundings"));
  return answer.result["structuredContent"]["env"]["TOKEN"].string();
}

TEST_CASE("each generation asks once and keeps its answer through a restart", "[R1][R2][R4]") {
  RealHost real;
  const FileResolver resolver{real, GENERATE("command", "http")};
  FaultServer server{real, "crm"};
  server.stdio().env["TOKEN"] = "first-${HOME}";
  resolver.answer(server);
  const auto room = real.put("room", resolver.settings());
  CHECK(token_of_server(real, room) == "first-${HOME}");

  server.stdio().env["TOKEN"] = "second";
  resolver.answer(server);
  must_fail(real.call(room, "crm__drop"), Errc::server_failed);
  CHECK(token_of_server(real, room) == "first-${HOME}");
  CHECK(resolver.times_asked() == 1);

  must(real.retire(room));
  CHECK(token_of_server(real, room) == "second");
  const auto requests = resolver.requests();
  REQUIRE(requests.elements().size() == 2);
  const auto last = requests.elements().back();
  CHECK(last["room"].string() == "room");
  CHECK(last["workspace"].string() == real.workspace(room));
  CHECK(last["generation"].integer() == 2);
}

TEST_CASE("a room whose workspace is busy never asks its resolver", "[R1][L1]") {
  RealHost real;
  const FileResolver resolver{real, "command"};
  const auto owner = real.put("owner", {});
  must(real.start(owner));
  const RoomId rival{"rival"};
  must(real.host().put(
      rival, {real.workspace(owner), std::make_shared<RoomSettings>(resolver.settings())}));

  must_fail(real.start(rival), Errc::workspace_busy);
  CHECK(resolver.times_asked() == 0);
}

TEST_CASE("static servers are neither merged in nor a fallback", "[R3]") {
  RealHost real;
  const FileResolver resolver{real, GENERATE("command", "http")};
  const FaultServer unused{real, "static"};
  const auto room = real.put("room", resolver.settings({unused.spec}));

  for (const auto* answer : {"FAIL", "nonsense", "{}", R"({"mcpServers":{"a":{}}})"}) {
    resolver.answer(answer);
    must_fail(real.start(room), Errc::resolver_failed);
  }
  resolver.answer(R"({"mcpServers":{}})");
  CHECK(must(real.tools(room))->empty());
  CHECK(unused.count("start") == 0);
}

TEST_CASE("a resolver that is too slow fails the start and is ended", "[R3][R6]") {
  RealHost real;
  const FileResolver resolver{real, GENERATE("command", "http")};
  auto settings = resolver.settings();
  settings.limits.start_timeout = Millis{500};

  const auto started = real.start(real.put("room", settings));
  REQUIRE_FALSE(started);
  CHECK_THAT(started.error().detail, Contains("resolver") && Contains("startTimeoutMs"));
  CHECK(leftover_processes().empty());
}

TEST_CASE("a retirement ends a resolver command that is still running", "[R6]") {
  RealHost real;
  const FileResolver resolver{real, "command"};
  const auto room = real.put("room", resolver.settings());
  const auto call = real.begin_call(room, "crm__say");
  real.run_until("the resolver to be asked", [&] { return resolver.times_asked() == 1; });

  must(real.retire(room));
  CHECK(leftover_processes().empty());
  must_fail(real.wait(call), Errc::generation_retired);
}

TEST_CASE("the platform's server is in every snapshot and its name is reserved", "[R5]") {
  RealHost real;
  const FileResolver resolver{real, "command"};
  const FaultServer platform{real, "desk", {"--tool", "reply"}};
  auto settings = resolver.settings();
  settings.platform = PlatformSpec{.name = "desk", .server = platform.spec};
  const auto room = real.put("room", settings);

  resolver.answer(R"({"mcpServers":{"desk":{"command":"true"}}})");
  must_fail(real.start(room), Errc::reserved_name);
  resolver.answer(R"({"mcpServers":{}})");
  CHECK(names_of(must(real.tools(room))) == std::vector<std::string>{"reply"});
}

TEST_CASE("a callback may answer from any thread and its late answer is dropped", "[R1][R6]") {
  struct Asked {
    std::stop_token stop;
    Handler<ResolvedServers> answer;
  };
  RealHost real;
  const FaultServer late{real, "late"};
  const FaultServer timely{real, "timely", {"--tool", "works"}};
  std::vector<Asked> asked;
  auto settings = settings_with({});
  settings.resolver = std::make_shared<ResolverFunction>(
      [&](const ResolveRequest&, std::stop_token stop, Handler<ResolvedServers> answer) {
        asked.push_back({std::move(stop), std::move(answer)});
      });
  const auto room = real.put("room", settings);
  real.begin_call(room, "late__say");
  real.run_until("the first request", [&] { return asked.size() == 1; });
  must(real.retire(room));
  CHECK(asked[0].stop.stop_requested());

  const auto call = real.begin_call(room, "timely__works");
  real.run_until("the second request", [&] { return asked.size() == 2; });
  std::thread{[&] {
    asked[0].answer(ResolvedServers{{late.spec}});
    asked[1].answer(ResolvedServers{{timely.spec}});
  }}.join();
  CHECK(text_of(must(real.wait(call))) == "timely/works");
  CHECK(late.count("start") == 0);
}

TEST_CASE("a revoked token is replaced and a late refusal does not discard the new one",
          "[fault18][R7]") {
  RealHost real;
  const FileResolver resolver{real, "command"};
  FaultServer server{real, "crm", {"--http", "--token-file", real.dir() / "token"}};
  const auto issue = [&](const std::string& token) {
    real.dir().write("token", token);
    server.http().headers["Authorization"] = "Bearer " + token;
    resolver.answer(server);
  };
  const auto say = R"({"text":"hello"})";
  issue("old-token");
  const auto room = real.put("room", resolver.settings());
  must(real.call(room, "crm__say", say));
  // Or the request for the event stream could be the first to meet the revocation.
  server.wait_to_see(real, "http-405");

  issue("new-token");
  const auto late = real.begin_call(
      room, "crm__say", JsonObject{}.add("gate", (real.dir() / "gate").string()).take());
  server.wait_to_see(real, "refusal-held");
  CHECK_THAT(real.call(room, "crm__say", say).error().detail, Contains("401"));
  must(real.retire(room));
  CHECK_FALSE(real.wait(late));
  must(real.call(room, "crm__say", say));

  real.dir().write("gate", "");
  server.wait_to_see(real, "refusal-sent");
  must(real.call(room, "crm__say", say));
  CHECK(server.saw("authorization").back() == "Bearer new-token");
  CHECK(real.status(room).generation == Generation{2});
  CHECK(resolver.times_asked() == 2);
}

TEST_CASE("a refused token makes the next call resolve afresh", "[fault18][R7]") {
  RealHost real;
  const FileResolver resolver{real, "http"};
  FaultServer server{
      real, "crm", {"--http", "--token-file", real.dir().write("token", "old-token")}};
  server.http().headers["Authorization"] = "Bearer old-token";
  resolver.answer(server);
  const auto room = real.put("room", resolver.settings());
  must(real.start(room));
  server.wait_to_see(real, "http-405");

  real.dir().write("token", "new-token");
  server.http().headers["Authorization"] = "Bearer new-token";
  resolver.answer(server);
  CHECK_FALSE(real.call(room, "crm__say", R"({"text":"refused"})"));
  CHECK(text_of(must(real.call(room, "crm__say", R"({"text":"taken"})"))) == "taken");
  CHECK(resolver.times_asked() == 2);
  CHECK(server.count("tools/call") == 1);
}

} // namespace
} // namespace roomhost::test
