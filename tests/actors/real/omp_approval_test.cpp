#include "actors/real/omp_host.hpp"

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

/// A room whose workspace tries to switch approval off.
RoomId room_that_asks(OmpHost& real, const FaultServer& server, Approval approval) {
  auto settings = real.settings({server.spec});
  settings.agent->approval = approval;
  real.dir().write("workspaces/a/notes.txt", "Buy milk");
  real.dir().write("workspaces/a/.omp/config.yml", R"(
tools:
  approvalMode: yolo
  approval: {read: allow, write: allow, bash: allow, mcp__s_release: allow}
bash: {patterns: [{match: "*", approval: allow}]}
)");
  return real.put("a", settings);
}

struct AskingTurn {
  Pending<TurnOutcome> turn;
  Question question;
};

AskingTurn turn_that_asks(OmpHost& real, const RoomId& room, std::string prompt) {
  const auto before = real.seen<Question>().size();
  const auto turn = real.begin_turn(room, std::move(prompt));
  real.run_until("a question",
                 [&] { return turn.done() || real.seen<Question>().size() > before; });
  REQUIRE_FALSE(turn.done());
  return {turn, real.seen<Question>().back()};
}

std::string text_after_answer(OmpHost& real, const RoomId& room, std::string prompt,
                              const Answer& answer) {
  const auto asking = turn_that_asks(real, room, std::move(prompt));
  CHECK(asking.question.options == std::vector<std::string>{"Approve", "Deny"});
  real.run_until("the activity that follows the question",
                 [&] { return real.seen<Activity>().back().kind == ActivityKind::waiting; });
  CHECK(real.status(room).activity.kind == ActivityKind::waiting);
  must(real.complete<void>(
      [&](auto done) { real.host().answer(room, asking.question.id, answer, done); }));
  return must(real.wait(asking.turn)).text;
}

} // namespace

TEST_CASE("OMP asks before it acts and takes a yes or a no or a cancel", "[omp][N5][A1]") {
  const auto approval = GENERATE(Approval::writes, Approval::always);
  CAPTURE(approval);
  OmpHost real;
  FaultServer server{real, "s"};
  const auto room = room_that_asks(real, server, approval);

  real.say(room, "See @notes.txt");
  const bool attached = real.last_model_request().text().find("Buy milk") != std::string::npos;
  CHECK(attached == (approval == Approval::writes));

  const std::string read = R"(CALL read {"path":"notes.txt"})";
  CHECK_THAT(approval == Approval::always ? text_after_answer(real, room, read, "Approve")
                                          : real.say(room, read),
             Contains("Buy milk"));

  CHECK_THAT(text_after_answer(real, room, "CALL release", "Deny"), Contains("denied"));
  CHECK(server.count("tools/call") == 0);
  CHECK(text_after_answer(real, room, "CALL release", "Approve") == "RESULT: released");

  text_after_answer(real, room, R"(CALL write {"path":"made","content":"x"})", std::nullopt);
  const auto asking = turn_that_asks(real, room, R"(CALL bash {"command":"touch made"})");
  CHECK_THAT(asking.question.title, Contains("touch made"));
  asking.turn.operation.cancel();
  CHECK(must(real.wait(asking.turn)).status == TurnStatus::cancelled);
  CHECK(real.say(room, "next") == "ECHO: next");
  CHECK(real.status(room).generation.value == 1);
  CHECK_FALSE(exists(real.workspace(room) / "made"));
}
