#include "actors/real/omp_host.hpp"

#include <csignal>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

/// Kills the one OMP that runs below this process.
void kill_own_omp() {
  auto processes = leftover_processes();
  std::erase_if(processes, [](const auto& line) { return line.find("--mode rpc") == line.npos; });
  REQUIRE(processes.size() == 1);
  REQUIRE(kill(std::stoi(processes.front()), SIGKILL) == 0);
}

/// One red pixel.
const Image conversation_image{
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAE"
    "hQGAhKmMIQAAAABJRU5ErkJggg==",
    "image/png"};

} // namespace

TEST_CASE("a conversation outlives a retirement and a killed agent until it is reset",
          "[omp][L10][L11]") {
  OmpHost real;
  FaultServer server{real, "s"};
  const auto room = real.put("a", real.settings({server.spec}));
  must(real.complete<TurnOutcome>([&](auto done) {
    real.host().turn(room, {.prompt = {"one", {conversation_image}}}, done);
  }));
  must(real.retire(room));

  const auto interrupted = real.begin_turn(room, "CALL hold");
  server.wait_to_see(real, "tools/call");
  kill_own_omp();
  const auto outcome = must(real.wait(interrupted));
  CHECK(outcome.status == TurnStatus::failed);
  CHECK_THAT(outcome.error.value().message(), Contains("agent_failed") && Contains("SIGKILL"));

  CHECK(real.say(room, "HISTORY") == "HISTORY: one | CALL hold");
  CHECK_THAT(std::string{real.last_model_request().text()}, Contains("data:image/"));
  CHECK(real.status(room).generation.value == 3);
  const auto messages =
      must(real.complete<Json>([&](auto done) { real.host().messages(room, done); }));
  CHECK_THAT(std::string{messages.text()}, Contains(R"("text":"one")"));

  must(real.complete<void>([&](auto done) { real.host().reset(room, done); }));
  CHECK(real.say(room, "HISTORY") == "HISTORY: ");
}

TEST_CASE("a room that does not resume starts the conversation that is resumed next",
          "[omp][L10]") {
  OmpHost real;
  auto settings = real.settings();
  const auto room = real.put("a", settings);
  real.say(room, "old");

  settings.agent->resume = false;
  real.put("a", settings);
  CHECK(real.say(room, "new\nHISTORY") == "HISTORY: ");
  settings.agent->resume = true;
  real.put("a", settings);
  CHECK(real.say(room, "HISTORY") == "HISTORY: new");

  must(real.complete<void>([&](auto done) { real.host().remove(room, done); }));
  CHECK(real.state_files(room).empty());
  real.put("a", settings);
  CHECK(real.say(room, "HISTORY") == "HISTORY: ");
}
