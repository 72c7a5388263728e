#include "actors/real/omp_host.hpp"

#include <roomhost/messages/json/writer.hpp>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

TEST_CASE("each of OMP's built-in tools does its work", "[omp][N7]") {
  OmpHost real;
  const auto room = real.put("a", real.settings());
  const auto use = [&](const std::string& tool, const std::string& arguments) {
    return real.say(room, "CALL " + tool + ' ' + arguments);
  };
  const auto device = [&](const std::string& name, std::string_view content) {
    return JsonObject{}.add("path", "xd://" + name).add("content", content).take();
  };
  const auto file = [&](const char* name) { return read_file(real.workspace(room) / name); };
  // `web_search` needs the internet.
  REQUIRE(real.say(room, "TOOLS") ==
          "TOOLS: bash, edit, eval, glob, grep, hub, read, task, todo, web_search, write");

  use("write", R"({"path":"a.js","content":"one(1);\n"})");
  const auto shown = use("read", R"({"path":"a.js"})");
  const auto tagged = shown.substr(shown.find("[a.js#"), std::string_view{"[a.js#ABCD]"}.size());
  use("edit", JsonObject{}.add("input", tagged + "\nPUT 1.=1:\n+two(2);").take());
  CHECK(file("a.js") == "two(2);\n");
  const auto* rewrite = R"~({"ops":[{"pat":"two($A)","out":"three($A)"}],"paths":["a.js"]})~";
  use("write", device("ast_edit", rewrite) + "\nALSO write " + device("resolve", "as proposed"));
  CHECK(file("a.js") == "three(2);\n");
  CHECK_THAT(use("glob", R"({"path":"*.js"})"), Contains("a.js"));
  CHECK_THAT(use("grep", R"({"pattern":"thr.e"})"), Contains("three(2)"));
  CHECK_THAT(real.shell(room, "wc -c a.js"), Contains("10 a.js"));
  CHECK_THAT(use("read", R"({"path":"omp://"})"), Contains("adding-a-provider.md"));
  CHECK_THAT(use("write", device("debug", R"({"action":"sessions"})")),
             Contains("No debug sessions"));
  CHECK_THAT(real.say(room, R"(CALL todo {"op":"init","items":["one"]})"
                            "\n"
                            R"(CALL todo {"op":"done","task":"one"})"),
             Contains("1/1 done"));

  // These start further copies of OMP, or Python.
  CHECK(use("eval", R"({"language":"js","code":"const n: number = 6; n * 7"})") == "RESULT: 42");
  CHECK(use("eval", R"~({"language":"py","code":"print(6 * 7)"})~") == "RESULT: 42");
  CHECK_THAT(use("hub", R"({"op":"start","name":"job","application":"sh",)"
                        R"("args":["-c","echo up; exec sleep 600"],"ready":{"log":"up"}})"),
             Contains("Started job: ready"));
  CHECK_THAT(use("hub", R"({"op":"stop","name":"job"})"), Contains("Stopped job"));

  use("task", R"({"context":"c","tasks":[{"task":"x\nCALL write {\"path\":\"b.txt\",)"
              R"(\"content\":\"by a subagent\"}\nCALL yield {\"data\":\"done\"}"}]})");
  CHECK(file("b.txt") == "by a subagent");
}
