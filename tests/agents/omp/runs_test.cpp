#include "agents/omp/wire.hpp"
#include "support/files.hpp"

#include <roomhost/messages/text.hpp>

#include <sstream>

using namespace roomhost;
using namespace roomhost::test;

namespace {

constexpr std::string_view run_starts = R"({"type":"agent_start"})";
constexpr std::string_view run_ends = R"({"type":"agent_end","isTerminal":true})";
constexpr std::string_view run_pauses = R"({"type":"agent_end","isTerminal":false})";
constexpr std::string_view state_of_18_3 = R"({"isSettled":true})";

std::string assistant_said(std::string_view text, std::string_view stop_reason = "stop") {
  return fmt::format(
      R"({{"type":"message_end","message":{{"role":"assistant","content":)"
      R"([{{"type":"text","text":"{}"}}],"stopReason":"{}","errorMessage":"401"}}}})",
      text, stop_reason);
}

bool ends_prompt(const Steps& steps) {
  return !steps_of<step::PromptEnded>(steps).empty();
}

TurnStatus ended_as(const Steps& steps) {
  return only_step<step::PromptEnded>(steps).status;
}

/// Plays what a real OMP 18.3.4 wrote, with the ids that this driver gave its commands.
class RecordedOmp {
public:
  RecordedOmp() : rest_{read_file(source_path("tests/agents/omp/data/omp-18.3.4.jsonl"))} {}

  /// Notes that `steps` write the command that the recording knows as `id`.
  void is(std::string_view id, const Steps& steps) {
    ids_[fmt::format(R"("{}")", id)] = written(steps)["id"].text();
  }

  /// The steps up to and including those for the next frame that holds `text`.
  Steps play_to(std::string_view text) {
    Steps all;
    for (std::string line; std::getline(rest_, line);) {
      const bool last = line.find(text) != std::string::npos;
      for (const auto& [recorded, given] : ids_)
        replace_all(line, recorded, given);
      for (auto& each : driver->read(*Json::parse(line)))
        all.push_back(std::move(each));
      if (last)
        return all;
    }
    FAIL("the recording has no further " << text);
    return all;
  }

  std::shared_ptr<AgentDriver> driver = PlanInputs{}.plan()->driver;

private:
  std::istringstream rest_;
  std::map<std::string, std::string> ids_;
};

} // namespace

TEST_CASE("a recorded OMP 18.3 ends each prompt with its prompt_result", "[L10][A1][N5]") {
  RecordedOmp omp;
  omp.is("c1", omp.play_to("ready"));
  omp.is("c3", omp.play_to("negotiate_protocol"));
  CHECK(only_step<step::Up>(omp.play_to("get_state")).builtin_tools.size() == 3);

  omp.is("c4", omp.driver->prompt({"two calls"}));
  const auto first = omp.play_to("Allow tool");
  CHECK(only_step<step::ToolCalled>(first).arguments.text() == R"({"text":"hello"})");
  omp.driver->answer(only_step<step::Asked>(first).id, "Approve");
  CHECK_FALSE(ends_prompt(omp.play_to("agent_end")));
  const auto done = only_step<step::PromptEnded>(omp.play_to("session_settled"));
  CHECK(done.status == TurnStatus::completed);
  CHECK(done.text == "RESULT: HELLO\nRESULT: no such record");

  omp.is("c5", omp.driver->prompt({"hang"}));
  CHECK(only_step<step::Doing>(omp.play_to("tool_execution_start")).activity.tool == "demo_hang");
  omp.is("c6", omp.driver->abort());
  const auto aborted = omp.play_to("session_settled");
  only_step<step::ToolCancelled>(aborted);
  CHECK(ended_as(aborted) == TurnStatus::cancelled);
  CHECK(steps_of<step::Doing>(aborted).back().activity == Activity{});

  omp.is("c7", omp.driver->prompt({"handled without a run"}));
  CHECK(ended_as(omp.play_to("agentInvoked")) == TurnStatus::completed);
}

TEST_CASE("with OMP 18.2 a prompt lasts through retries until a terminal end", "[L10]") {
  const OmpWire wire;
  only_step<step::Prompted>(wire.begin());
  wire.read(assistant_said("", "error"));
  CHECK_FALSE(ends_prompt(wire.read(run_pauses)));
  wire.read(run_starts);
  const auto [reason, status] = GENERATE(table<std::string, TurnStatus>({
      {"stop", TurnStatus::completed},
      {"length", TurnStatus::completed},
      {"aborted", TurnStatus::cancelled},
      {"error", TurnStatus::failed},
  }));
  wire.read(assistant_said("answer", reason));
  const auto ended = only_step<step::PromptEnded>(wire.read(run_ends));
  CHECK(ended.status == status);
  CHECK(ended.text == "answer");
  CHECK(ended.error.has_value() == (status == TurnStatus::failed));
  CHECK_FALSE(ends_prompt(wire.read(run_ends)));
}

TEST_CASE("text is streamed with a break between messages and each model call is counted",
          "[L10]") {
  const OmpWire wire;
  wire.begin();
  const auto streamed = [&] {
    return only_step<step::Said>(wire.read(R"({"type":"message_update","assistantMessageEvent":)"
                                           R"({"type":"text_delta","delta":"a"}})"))
        .delta;
  };
  CHECK(streamed() == "a");
  wire.read(assistant_said("a", "toolUse"));
  CHECK(streamed() == "\n\na");
  CHECK(streamed() == "a");
  const auto usage = only_step<step::Spent>(
                         wire.read(R"({"type":"message_end","message":{"role":"assistant","usage":)"
                                   R"({"input":1,"output":2,"cacheRead":3,"cacheWrite":4,)"
                                   R"("cost":{"total":0.5}}}})"))
                         .usage;
  CHECK(std::tuple(usage.input, usage.output, usage.cache_read, usage.cache_write, usage.cost) ==
        std::tuple(1U, 2U, 3U, 4U, 0.5));
}

TEST_CASE("a job left behind by a prompt keeps the agent busy until it settles", "[L10]") {
  const OmpWire wire{{}, state_of_18_3};
  const auto prompt = written(wire.begin());
  wire.read(run_pauses);
  const auto ended = wire.read(fmt::format(
      R"({{"type":"prompt_result","id":{},"status":"completed","sessionSettled":false}})",
      prompt["id"].text()));
  CHECK(only_step<step::Background>(ended).busy);
  CHECK(std::holds_alternative<step::PromptEnded>(ended.back()));
  CHECK(only_step<step::Doing>(wire.read(run_starts)).activity.kind == ActivityKind::thinking);
  CHECK(steps_of<step::Background>(wire.read(run_ends)).empty());
  CHECK_FALSE(only_step<step::Background>(wire.read(R"({"type":"session_settled"})")).busy);
}

TEST_CASE("a run of the agent's own is aborted before the next prompt leaves", "[L10][A4]") {
  const OmpWire wire;
  CHECK(only_step<step::Background>(wire.read(run_starts)).busy);
  const auto held = wire.driver->prompt({"next"});
  CHECK(written(held)["type"].equals("abort"));
  CHECK(steps_of<step::Prompted>(held).empty());
  wire.read(assistant_said("stale", "aborted"));
  CHECK_FALSE(ends_prompt(wire.read(run_ends)));

  SECTION("then it leaves") {
    const auto sent = wire.reply(held);
    only_step<step::Prompted>(sent);
    wire.reply(sent);
    CHECK(only_step<step::PromptEnded>(wire.read(run_ends)).text.empty());
  }
  SECTION("unless it is aborted itself") {
    CHECK(ended_as(wire.driver->abort()) == TurnStatus::cancelled);
    CHECK(wire.reply(held).empty());
  }
}

TEST_CASE("a prompt that crosses a run of the agent's own is sent again", "[L10]") {
  const OmpWire wire;
  const auto again = [&](const Steps& sent) {
    wire.read(run_starts);
    wire.reply(sent);
    return wire.refuse(sent, "Agent is already processing.");
  };
  const auto second = wire.reply(again(wire.driver->prompt({"go"})));
  CHECK(written(second)["message"].equals("go"));
  CHECK(steps_of<step::Prompted>(second).empty());
  CHECK(ended_as(again(wire.reply(again(second)))) == TurnStatus::failed);
}

TEST_CASE("an abort ends its prompt once also when no run was under way", "[L10][L4]") {
  const OmpWire wire{{}, GENERATE(std::string_view{"{}"}, state_of_18_3)};
  wire.reply(wire.driver->prompt({"go"}));
  const auto abort = wire.driver->abort();
  CHECK(wire.driver->abort().empty());
  CHECK(ended_as(wire.reply(abort)) == TurnStatus::cancelled);
  // The abort overtook the run.
  CHECK(written(wire.read(run_starts))["type"].equals("abort"));
  CHECK_FALSE(ends_prompt(wire.read(run_ends)));
}
