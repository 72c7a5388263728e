#include "actors/real/fault_server.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

using Catch::Contains;

auto both_transports() {
  return Catch::Generators::values<std::vector<std::string>>({{}, {"--http"}});
}

std::size_t peak_memory_bytes() {
  const auto status = read_file("/proc/self/status");
  return std::stoul(status.substr(status.find("VmHWM:") + 6)) * kib;
}

TEST_CASE("results up to the limit are intact and one over it is an error", "[fault12][T8]") {
  RealHost real;
  const FaultServer server{real, "big", GENERATE(both_transports())};
  const auto room = real.put("room", settings_with({server.spec}));
  const auto sized = [&](std::size_t bytes) {
    return real.call(room, "big__sized", fmt::format(R"({{"bytes":{}}})", bytes));
  };
  const auto limit = Limits{}.result_bytes;
  const auto around_text = must(sized(0)).result.text().size();

  for (const auto bytes : {65 * kib, mib, limit - around_text}) {
    const bool intact = text_of(must(sized(bytes))) == std::string(bytes, 'x');
    CHECK(intact);
  }
  for (const auto bytes : {limit - around_text + 1, limit + mib})
    CHECK_THAT(must_fail(sized(bytes), Errc::limit_exceeded).detail, Contains("resultBytes"));
  CHECK(text_of(must(sized(1))) == "x");
  CHECK(server.count("initialize") == 1);
}

TEST_CASE("a line that never ends takes bounded memory", "[fault12][P4]") {
  RealHost real;
  const FaultServer server{real, "endless"};
  auto settings = settings_with({server.spec});
  settings.limits.result_bytes = mib;
  const auto room = real.put("room", settings);
  must(real.start(room));
  const auto before = peak_memory_bytes();

  const auto call = real.begin_call(room, "endless__endless");
  server.wait_to_see(real, "flooded-mib", 128);
  CHECK(peak_memory_bytes() - before < 64 * mib);
  must(real.retire(room));
  must_fail(real.wait(call), Errc::generation_retired);
}

TEST_CASE("numbers and escapes keep their spelling both ways", "[fault13][T10]") {
  RealHost real;
  const FaultServer server{real, "exact", GENERATE(both_transports())};
  const auto room = real.put("room", settings_with({server.spec}));
  const std::string payload = R"({"z":9007199254740993,"a":123456789012345678901234567890,)"
                              R"("price":1.10,"half":"\ud83d","é":"\u00e9 🙂","far":1e999})";

  CHECK(must(real.call(room, "exact__echo", payload)).result["structuredContent"].text() ==
        payload);
  CHECK(must(real.tools(room))->front().input_schema["properties"]["n"].text() ==
        R"({"maximum":9007199254740993,"minimum":1.10})");
}

TEST_CASE("a cancel reaches only its own server under the id that it saw", "[fault15][T3]") {
  RealHost real;
  const FaultServer slow{real, "slow", GENERATE(both_transports())};
  const FaultServer other{real, "other"};
  const auto room = real.put("room", settings_with({slow.spec, other.spec}));
  const auto bystander = real.begin_call(room, "other__hold", R"({"text":"undisturbed"})");
  bool progressed = false;
  const Pending<ToolResult> call;
  const auto operation = real.host().call(
      room, {"slow__hold", {}, [&](const Json&) { progressed = true; }}, call.handler());
  slow.wait_to_see(real, "tools/call");

  operation.cancel();
  must_fail(real.wait(call), Errc::cancelled);
  slow.wait_to_see(real, "notifications/cancelled");
  CHECK(JsonView{slow.saw("notifications/cancelled").at(0)}["params"]["requestId"].text() ==
        JsonView{slow.saw("tools/call").at(0)}["id"].text());

  CHECK(text_of(must(real.call(room, "slow__release"))) == "released");
  CHECK_FALSE(progressed);
  must(real.call(room, "other__release"));
  CHECK(text_of(must(real.wait(bystander))) == "undisturbed");
  CHECK(other.count("notifications/cancelled") == 0);
}

TEST_CASE("progress comes in order before the result", "[T1][T6]") {
  RealHost real;
  const FaultServer server{real, "steps", GENERATE(both_transports())};
  const auto room = real.put("room", settings_with({server.spec}));
  std::string steps;
  const CallRequest request{"steps__progress", must(Json::parse(R"({"steps":3})")),
                            [&](const Json& progress) { steps += progress["progress"].text(); }};

  must(real.complete<ToolResult>([&](auto done) { real.host().call(room, request, done); }));
  CHECK(steps == "123");
}

RoomSettings browser_platform(const FaultServer& platform, std::string tool) {
  auto settings = settings_with({});
  settings.platform = PlatformSpec{
      .name = platform.spec.name, .server = platform.spec, .browser_tool = std::move(tool)};
  return settings;
}

Result<void> open_in_browser(RealHost& real, const RoomId& room, const std::string& url) {
  return real.complete<void>(
      [&](auto done) { real.host().open_authorization_url(room, url, done); });
}

TEST_CASE("an authorization URL goes to the browser tool of a live room", "[T11]") {
  RealHost real;
  const FaultServer platform{real, "desk", {"--tool", "new_tab"}};
  auto settings = browser_platform(platform, "new_tab");
  settings.platform->browser_args = R"({"why":"signing in"})";
  const auto room = real.put("room", settings);
  must_fail(open_in_browser(real, room, "https://login.example/"), Errc::not_live);
  must(real.start(room));

  must_fail(open_in_browser(real, room, "file:///notes.txt"), Errc::invalid_request);
  must_fail(open_in_browser(real, room, "https://me:pw@login.example/"), Errc::invalid_request);
  must(open_in_browser(real, room, "https://login.example/?state=1"));
  REQUIRE(platform.count("tools/call") == 1);
  CHECK(JsonView{platform.saw("tools/call").front()}["params"]["arguments"].text() ==
        R"({"url":"https://login.example/?state=1","why":"signing in"})");
}

TEST_CASE("the ways in which a browser tool fails are told apart", "[T11]") {
  const auto [tool, said, code] = GENERATE(table<std::string, std::string, Errc>({
      {"absent", "", Errc::unknown_tool},
      {"fail", "browser_no_host: none is paired", Errc::browser_no_host},
      {"fail", "browser_disabled", Errc::browser_disabled},
      {"fail", "out of memory", Errc::server_failed},
  }));
  RealHost real;
  const FaultServer platform{real, "desk"};
  auto settings = browser_platform(platform, tool);
  settings.platform->browser_args = fmt::format(R"({{"text":"{}"}})", said);
  const auto room = real.put("room", settings);
  must(real.start(room));

  must_fail(open_in_browser(real, room, "https://login.example/"), code);
}

} // namespace
} // namespace roomhost::test
