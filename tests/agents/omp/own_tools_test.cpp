#include "wire.hpp"

#include <roomhost/messages/json/writer.hpp>

using namespace roomhost;
using namespace roomhost::test;

namespace {

std::string proposal_frame(std::string_view proposal) {
  JsonObject frame;
  frame.add("type", "extension_ui_request").add("id", "q").add("method", "input");
  return frame.add("title", "roomhost:propose").add("placeholder", proposal).take();
}

} // namespace

TEST_CASE("a tool is reported once, whether OMP asks first or starts first", "[J2][J5]") {
  OmpWire omp;
  omp.begin();
  const auto asked = omp.read(
      proposal_frame(R"({"id":"c","name":"hub","arguments":{"op":"start"},"tier":"exec"})"));
  const auto proposed = only_step<step::ToolProposed>(asked);
  CHECK(proposed.tool.arguments.text() == R"({"op":"start"})");
  CHECK(proposed.stands_for == std::vector<std::string>{"bash"});
  CHECK(steps_of<step::Asked>(asked).empty());
  const auto started =
      omp.read(R"({"type":"tool_execution_start","toolCallId":"c","toolName":"hub"})");
  CHECK(steps_of<step::ToolStarted>(started).empty());
  const auto ended = omp.read(R"({"type":"tool_execution_end","toolCallId":"c","isError":true})");
  CHECK(only_step<step::ToolEnded>(ended).result.text() == R"({"content":[],"isError":true})");
}

TEST_CASE("an abort refuses the calls that wait for leave, and a late permit does nothing",
          "[J5]") {
  OmpWire omp;
  omp.begin();
  omp.read(proposal_frame(R"({"id":"c","name":"bash"})"));
  const auto refusal = Json::trusted(steps_of<step::Write>(omp.driver->abort()).at(0).line);
  CHECK(Json::trusted(refusal["value"].string())["allowed"].is_false());
  CHECK(omp.driver->permit("q", true, "").empty());
}

TEST_CASE("a retry and a compaction are notices, and a skipped compaction is not") {
  OmpWire omp;
  const auto retry = omp.read(
      R"({"type":"auto_retry_start","attempt":1,"maxAttempts":10,"delayMs":431.5,"errorMessage":"503"})");
  CHECK(only_step<step::Noted>(retry).detail == "attempt 1 of 10 follows in 431 ms: 503");
  CHECK(only_step<step::Noted>(omp.read(R"({"type":"auto_compaction_end"})")).code == "compaction");
  CHECK(omp.read(R"({"type":"auto_compaction_end","skipped":true})").empty());
}
