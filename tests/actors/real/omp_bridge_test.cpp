#include "actors/real/omp_host.hpp"

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

TEST_CASE("OMP calls the reference servers over each transport as essential and discoverable tools",
          "[omp][C8][C9][A1][T7][L10]") {
  const bool essential = GENERATE(true, false);
  CAPTURE(essential);
  OmpHost real;
  const Peer streamable{"tests/peers/everything.mjs", {"streamableHttp"}};
  const Peer sse{"tests/peers/everything.mjs", {"sse"}};
  auto settings = real.settings({
      {"files", StdioServer{"mcp-server-filesystem", {"."}}},
      {"web", HttpServer{streamable.url() + "/mcp"}},
      {"old", HttpServer{sse.url() + "/sse", {}, HttpTransport::sse}},
  });
  for (auto& server : settings.servers)
    server.always_load = essential;
  const auto room = real.put("a", settings);
  real.dir().write("workspaces/a/notes.txt", "Buy milk\nand eggs\n");

  const auto first = must(real.turn(room, "Summarise notes.txt"));
  CHECK(first.text == "Reading notes.txt gave 2 lines, starting with: Buy milk");
  CHECK(first.model == "scripted");
  CHECK(first.usage.input == 20);
  CHECK(first.usage.output == 10);
  CHECK(real.wait_for<event::TurnEnded>().outcome.text == first.text);
  CHECK(real.wait_for<event::TurnText>().delta == first.text);
  CHECK(real.wait_for<event::CallEnded>().outcome == CallOutcome::ok);
  CHECK(real.tools_in_activity() == std::vector<std::string>{"mcp__files_read_text_file"});
  CHECK(real.status(room).activity == Activity{});

  CHECK_THAT(real.say(room, essential ? "TOOLS" : "DISCOVERABLE"), Contains("mcp__web_echo"));
  CHECK_THAT(real.say(room, essential ? "DISCOVERABLE" : "TOOLS"), !Contains("mcp__"));
  CHECK(real.say(room, R"(CALL mcp__web_echo {"message":"é😀"})"
                       "\n"
                       R"(CALL mcp__old_get_sum {"a":2,"b":3})") ==
        "RESULT: Echo: é😀\nRESULT: The sum of 2 and 3 is 5.");
  CHECK_THAT(real.say(room, "CALL mcp__web_get_resource_links"), Contains("uri: demo://"));
  real.say(room, "CALL mcp__old_get_tiny_image");
  CHECK_THAT(std::string{real.last_model_request().text()}, Contains("data:image/"));
}

TEST_CASE("a turn of OMP survives failed calls and a cancel reaches the server in mid-call",
          "[omp][T3][T8][P6][A1][C11][L10]") {
  OmpHost real;
  FaultServer server{real, "s"};
  auto settings = real.settings({server.spec});
  settings.agent->builtin_tools = std::vector<std::string>{"bash"};
  settings.agent->context_window = 2'000'000;
  const auto room = real.put("a", settings);

  const auto held = real.begin_turn(room, "CALL hold");
  server.wait_to_see(real, "tools/call");
  held.operation.cancel();
  CHECK(must(real.wait(held)).status == TurnStatus::cancelled);
  server.wait_to_see(real, "notifications/cancelled");
  CHECK(real.status(room).activity == Activity{});
  CHECK(real.status(room).pending_calls == 0);
  CHECK(real.say(room, "CALL release") == "RESULT: released");

  CHECK_THAT(real.say(room, "TOOLS"), Catch::StartsWith("TOOLS: bash, mcp__s_"));
  CHECK(real.say(room, R"(CALL fail {"text":"no such record"})") == "RESULT: no such record");
  CHECK(real.say(room, R"(CALL progress {"steps":3})") == "RESULT: done");
  CHECK_THAT(real.say(room, R"(CALL sized {"bytes":2000000})"), Contains("agentFrameBytes"));
  CHECK(real.say(room, R"(CALL reject {"error":"{\"code\":1,\"message\":\"db is down\"}"})") ==
        "RESULT: The tool call failed. The cause was reported to the operator.");

  real.say(room, R"(CALL add_tool {"name":"newcomer"})");
  real.run_until("the new tool to reach the model",
                 [&] { return real.say(room, "CALL newcomer") == "RESULT: s/newcomer"; });

  const auto refused = must(real.turn(room, "FAIL 400"));
  CHECK(refused.status == TurnStatus::failed);
  CHECK_THAT(refused.error.value().detail, Contains("scripted failure 400"));

  // OMP sends this call in chunks. The journal gives only the size of a long message.
  real.say(room, R"(CALL release {"pad":")" + std::string(1'200'000, 'x') + R"("})");
  CHECK_THAT(server.saw("tools/call").back(), Catch::StartsWith(R"({"bytes":1200)"));
  CHECK(real.status(room).generation.value == 1);
}

TEST_CASE("the run that OMP starts after a background job has its calls served", "[omp][L10]") {
  OmpHost real;
  FaultServer server{real, "s"};
  const auto room = real.put("a", real.settings({server.spec}));
  // Not just any text: an earlier turn's may reach a watcher after that turn's outcome.
  const auto jobs_begun = [&] {
    return std::ranges::count_if(real.seen<event::TurnText>(), [](const auto& text) {
      return text.delta.find("Backgrounded") != std::string::npos;
    });
  };
  // The scripted model takes the job's output for its next script.
  const auto begin_job = [&](const std::string& gate, const std::string& tool) {
    const auto before = jobs_begun();
    auto turn = real.begin_turn(room, R"(CALL bash {"async":true,"command":"until [ -e )" + gate +
                                          " ]; do sleep 0.05; done; echo CALL " + tool + R"("})");
    real.run_until("the first run's answer", [&] { return jobs_begun() > before; });
    return turn;
  };

  const auto waiting = begin_job("first", "release");
  real.dir().write("workspaces/a/first", "");
  CHECK(must(real.wait(waiting)).text == "RESULT: released");

  const auto cancelled = begin_job("second", "hold");
  cancelled.operation.cancel();
  CHECK(must(real.wait(cancelled)).status == TurnStatus::cancelled);
  real.dir().write("workspaces/a/second", "");
  server.wait_to_see(real, "tools/call", 2);
  CHECK(real.say(room, "next") == "ECHO: next");
  server.wait_to_see(real, "notifications/cancelled");
}
