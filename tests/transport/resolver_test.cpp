#include "world_rig.hpp"

#include <catch2/catch.hpp>

#include <thread>

using namespace roomhost;
using namespace roomhost::test;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

/// One question to a resolver.
struct Asking {
  Asking(WorldRig& rig, ResolverSpec resolver, LaunchContext launch_context = {}) : rig{rig} {
    resource = rig.world->resolve(
        std::move(resolver), {RoomId{"r1"}, "/work \"space\"", Generation{3}},
        std::move(launch_context),
        [kept = answers](Result<ResolvedServers> result) { kept->push_back(std::move(result)); });
  }

  Result<ResolvedServers> answer() {
    rig.run_until([&] { return !answers->empty(); });
    return answers->front();
  }

  WorldRig& rig;
  std::shared_ptr<std::vector<Result<ResolvedServers>>> answers =
      std::make_shared<std::vector<Result<ResolvedServers>>>();
  std::shared_ptr<Resource> resource;
};

CommandResolver shell_resolver(const WorldRig& rig, const std::string& script) {
  return {{"sh", "-c", script}, {{"OWN", "own-secret"}}, rig.folder.path()};
}

CallbackResolver callback_resolver(ResolverFunction function) {
  return std::make_shared<const ResolverFunction>(std::move(function));
}

void add_node_variables(HostContext& host_context) {
  host_context.environment.insert(
      {{"ROOMHOST_TOKEN", "admin"}, {"VAULT", "vault-secret"}, {"OWN", "overridden"}});
}

} // namespace

TEST_CASE("a command resolver reads the request and its output is the answer", "[R1]") {
  WorldRig rig{add_node_variables};
  Asking asking{rig,
                shell_resolver(rig, R"(
    cat > request; echo "$ROOMHOST_TOKEN/$VAULT/$OWN" > seen
    printf '{\n "mcpServers": {"a": {"command": "x"}},\n "expiresInMs": 5000\n}')"),
                {.sandbox = SandboxSpec{}}};
  const auto answer = asking.answer();
  REQUIRE(answer);
  CHECK(answer->servers.at(0).name == "a");
  CHECK(answer->expires_in == 5s);
  CHECK(read_file(rig.folder / "request") ==
        R"({"room":"r1","workspace":"/work \"space\"","generation":3})"
        "\n");
  CHECK(read_file(rig.folder / "seen") == "/vault-secret/own-secret\n");
  CHECK(rig.close(*asking.resource));
}

TEST_CASE("a command resolver's failure shows its stderr and never its output", "[R3][P5]") {
  WorldRig rig{add_node_variables};
  const auto failure = [&](const ResolverSpec& resolver) {
    const auto answer = Asking{rig, resolver}.answer();
    CHECK(answer.error().code == Errc::resolver_failed);
    return answer.error().detail;
  };
  CHECK(failure(shell_resolver(rig, R"(
    echo '{"mcpServers": {}}'; echo denied $VAULT $OWN >&2; exit 2)")) ==
        "the resolver exited with status 2: denied *** ***");
  CHECK_THAT(failure(shell_resolver(rig, "echo token-123")), !Contains("token-123"));
  CHECK_THAT(failure(shell_resolver(rig, "yes")), Contains("more than 4 MiB"));
  CHECK_THAT(failure(CommandResolver{{"no-such-resolver"}}), Contains("was not found"));
}

TEST_CASE("closing a running resolver ends it without the polite wait", "[R6]") {
  WorldRig rig;
  Asking asking{rig, shell_resolver(rig, "trap '' TERM; echo $$ > pid; exec sleep 600")};
  RigPeer watcher{rig, rig.script("until [ -s pid ]; do sleep .01; done; cat pid")};
  const auto resolver = watcher.next_pid();
  REQUIRE(rig.close(*asking.resource, 1h));
  CHECK_FALSE(process_exists(resolver));
  CHECK(asking.answers->empty());
}

TEST_CASE("only a callback's first answer counts from whichever thread", "[R1]") {
  WorldRig rig;
  std::jthread worker;
  Asking asking{rig, callback_resolver([&](ResolveRequest request, auto, auto done) {
                  CHECK(rig.loop.get_executor().running_in_this_thread());
                  worker = std::jthread{[request, done] {
                    done(ResolvedServers{{{.name = request.room.value}}});
                    done(Error{});
                  }};
                })};
  CHECK(asking.answer()->servers.at(0).name == "r1");
  worker.join();
  REQUIRE(rig.run_out());
  CHECK(asking.answers->size() == 1);
}

TEST_CASE("a callback that throws or fails has failed to resolve", "[R3]") {
  WorldRig rig;
  const auto throws = callback_resolver([](auto, auto, auto) { throw std::runtime_error{"key"}; });
  CHECK(Asking{rig, throws}.answer().error().message() ==
        "resolver_failed: the resolver threw an exception");
  const auto fails = callback_resolver([](auto, auto, auto done) {
    done(Error{Errc::not_found, "no such tenant"});
  });
  CHECK(Asking{rig, fails}.answer().error().message() == "resolver_failed: no such tenant");
}

TEST_CASE("a closed callback is told to stop and may answer after the world is gone", "[R6]") {
  Handler<ResolvedServers> late;
  std::stop_token token;
  auto rig = std::make_unique<WorldRig>();
  Asking asking{*rig, callback_resolver([&](auto, std::stop_token stop, auto done) {
                  token = std::move(stop);
                  late = done;
                })};
  rig->run_until([&] { return late != nullptr; });
  CHECK_FALSE(token.stop_requested());
  REQUIRE(rig->close(*asking.resource));
  CHECK(token.stop_requested());
  CHECK(rig->run_out());

  asking.resource.reset();
  rig.reset();
  late(ResolvedServers{});
  CHECK(asking.answers->empty());
}
