#include "provider_story.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

const auto caller =
    TraceContext::parse("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "k=v");

template <class Base>
struct Traced : Base {
  template <class... Arguments>
  explicit Traced(Arguments&&... arguments) : Base{std::forward<Arguments>(arguments)...} {}

  Replies<TurnOutcome>& traced_turn() {
    return this->done(this->send(msg::Turn{.room = this->room, .prompt = {"hi"}, .trace = caller}));
  }

  Replies<ToolResult>& traced_call(std::string tool = "files__echo") {
    return this->done(this->send(msg::Call{.room = this->room,
                                           .tool = std::move(tool),
                                           .arguments = Json::trusted(R"({"word":"private"})"),
                                           .trace = caller}));
  }

  /// The spans that have ended, in that order, each under its parent.
  Names outline(SpanId parent = caller.span, const std::string& indent = "") {
    this->run();
    Names lines;
    for (const auto& each : *spans) {
      if (each.parent != parent)
        continue;
      CHECK(each.context.trace == caller.trace);
      lines.push_back(indent + each.name +
                      (each.error_type.empty() ? "" : " (" + each.error_type + ")"));
      for (auto& line : outline(each.context.span, indent + "  "))
        lines.push_back(std::move(line));
    }
    return lines;
  }

  const Span& span(std::string_view name) {
    const auto found = std::ranges::find(*spans, name, &Span::name);
    REQUIRE(found != spans->end());
    return *found;
  }

  std::string all_text() {
    std::string text;
    for (const auto& each : *spans) {
      text += each.name + each.error_type;
      for (const auto& attribute : each.attributes)
        if (const auto* value = std::get_if<std::string>(&attribute.value))
          text += *value;
    }
    return text;
  }

  JsonView meta_heard() { return this->files().heard().back()["params"]["_meta"]; }
  void capture_content() { spans = &this->world().use_tracer({.captures_content = true}); }

  const std::vector<Span>* spans = &this->world().use_tracer();
};

using TracedStory = Traced<Story>;
using TracedProviderStory = Traced<ProviderStory>;

template <class Value = std::string>
Value attribute(const Span& span, std::string_view key) {
  const auto* value = span.find(key);
  REQUIRE(value != nullptr);
  return std::get<Value>(*value);
}

TEST_CASE("Only a valid traceparent names a parent", "[I3]") {
  const std::string ids = "-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-";
  CHECK(caller.traceparent() == "00" + ids + "01");
  CHECK(TraceContext::parse("01" + ids + "fe-more").traceparent() == "00" + ids + "00");
  for (const auto& bad :
       {"ff" + ids + "01", "00" + ids + "01-more", "00" + ids + "0A", "00" + ids,
        fmt::format("00-{:032}-{:016}-01", 0, 1), fmt::format("00-{:032}-{:016}-01", 1, 0)})
    CHECK_FALSE(TraceContext::parse(bad, "k=v"));
  for (const auto& state : {std::string{"k=v\r\nHost: a"}, std::string(513, 'k')})
    CHECK(TraceContext::parse(caller.traceparent(), state).state == nullptr);
}

TEST_CASE_METHOD(TracedStory, "A start and a call each have a span of their own time", "[I3]") {
  hold("resolve");
  hold("files: call *");
  traced_call();
  advance(2s);
  release("resolve");
  advance(3s);
  release("files: call echo");
  CHECK(outline() == Names{"start room", "tools/call echo"});
  const auto& started = span("start room");
  const auto& called = span("tools/call echo");
  CHECK(started.end - started.start == 2s);
  CHECK(called.start == started.end);
  CHECK(called.end - called.start == 3s);
  CHECK(attribute<std::int64_t>(started, "roomhost.generation") == 1);
  CHECK(attribute(called, "jsonrpc.request.id") == files().heard().back()["id"].text());
  CHECK(meta_heard()["traceparent"].string() == called.context.traceparent());
  CHECK(meta_heard()["tracestate"].string() == "k=v");
}

TEST_CASE_METHOD(TracedStory, "A context in _meta is the parent, and the rest of that goes on",
                 "[I3]") {
  const auto meta =
      JsonObject{}.add("traceparent", caller.traceparent()).add("baggage", "b").json();
  done(send(msg::Call{.room = room,
                      .tool = "files__echo",
                      .context = std::make_shared<CallContext>(CallContext{.meta = meta})}));
  CHECK(outline() == Names{"start room", "tools/call echo"});
  CHECK(meta_heard().text() == fmt::format(R"({{"baggage":"b","traceparent":"{}"}})",
                                           span("tools/call echo").context.traceparent()));
}

TEST_CASE_METHOD(Story, "With no tracer a server is sent no context of roomhost's", "[I5]") {
  done(send(msg::Call{.room = room, .tool = "files__echo", .trace = caller}));
  CHECK_FALSE(files().heard().back()["params"]["_meta"].present());
}

TEST_CASE_METHOD(TracedStory, "However a call ends, its one span says so", "[I3]") {
  hold("files: call *");
  auto& called = traced_call();
  std::string error;
  SECTION("an error of the tool") {
    files().answer(0, R"({"content":[],"isError":true})");
    error = "tool_error";
  }
  SECTION("an error of JSON-RPC") {
    fail("files: call echo");
    error = JsonView{done(called).error().upstream}["code"].text();
  }
  SECTION("its deadline") {
    advance(settings.limits.call_timeout);
    error = "timed_out";
  }
  SECTION("its caller leaves") {
    client().leave(called);
    error = "cancelled";
  }
  SECTION("a retirement") {
    retire();
    error = "generation_retired";
  }
  SECTION("a crash") {
    crash("call");
    error = "internal";
  }
  CHECK(outline() == Names{"start room", "tools/call echo (" + error + ")"});
}

TEST_CASE_METHOD(TracedStory, "A call that reaches no server has a span too", "[I3]") {
  hold("resolve");
  traced_call();
  fail("resolve");
  let_through("resolve");
  run();
  traced_call("none");
  CHECK(outline() == Names{"start room (resolver_failed)",
                           "tools/call files__echo (resolver_failed)", "start room",
                           "tools/call none (unknown_tool)"});
}

TEST_CASE_METHOD(TracedProviderStory, "A turn holds its start, its requests and one span a tool",
                 "[I3][I4]") {
  ask_about({"files/look"});
  traced_turn();
  request();
  agent_calls("echo", R"({"word":"private"})");
  agent_calls("look");
  answer("Deny", "private");
  agent().use("u", "read", R"({"path":"private"})");
  advance(1s);
  agent().finish_use("u", text_result("private"));
  agent().say("private");
  finish();
  CHECK(outline() == Names{"invoke_agent omp", "  start room", "  chat " + settings.agent->model,
                           "  tools/call echo", "  execute_tool look (denied)",
                           "  execute_tool read"});
  CHECK(span("execute_tool read").end - span("execute_tool read").start == 1s);
  CHECK(attribute(span("tools/call echo"), "gen_ai.tool.call.id") == "1.1");
  CHECK(attribute<std::int64_t>(span("invoke_agent omp"), "gen_ai.usage.input_tokens") == 80);
  CHECK(attribute<double>(span("invoke_agent omp"), "roomhost.usage.cost") == Approx(0.1));
  CHECK_THAT(all_text(), !Contains("private") && !Contains("real-"));
}

TEST_CASE_METHOD(TracedProviderStory, "However a turn ends, it and all that it began end", "[I3]") {
  hold("provider: reply");
  hold("files: call *");
  traced_turn();
  request();
  agent_calls("echo");
  agent().use("u", "read");
  run();
  std::string error = "internal";
  SECTION("a cancel") {
    send(msg::CancelTurn{room});
    error = "cancelled";
  }
  SECTION("its deadline") {
    advance(settings.limits.turn_timeout);
    error = "timed_out";
  }
  SECTION("a crash") {
    crash(GENERATE("turn", "relay", "agent", "room"));
  }
  done(retire());
  const auto lines = outline();
  REQUIRE(lines.size() == 5);
  CHECK(lines[0] == "invoke_agent omp (" + error + ")");
  CHECK(std::ranges::count_if(*spans, &std::string::empty, &Span::error_type) == 1);
}

TEST_CASE_METHOD(TracedProviderStory, "A model request that fails or is refused says why", "[I3]") {
  set_budget({.turn_tokens = 50});
  traced_turn();
  hold("provider: reply");
  request();
  fail("provider: reply");
  let_through("provider: reply");
  request();
  request();
  const auto chat = "  chat " + settings.agent->model;
  CHECK(outline() == Names{"invoke_agent omp (budget_exceeded)", "  start room",
                           chat + " (provider_failed)", chat, chat + " (budget_exceeded)"});
}

TEST_CASE("A turn that resumes on another host is in the same trace", "[I3]") {
  TracedProviderStory killed{Recovery::resume};
  killed.traced_turn();
  killed.entries();
  TracedProviderStory next{static_cast<ProviderStory&>(killed)};
  next.finish();
  CHECK(next.outline() == Names{"invoke_agent omp", "  start room"});
  CHECK(*next.span("invoke_agent omp").context.state == "k=v");
}

TEST_CASE_METHOD(TracedProviderStory, "Hiding tool names holds from the next span of a turn",
                 "[I4][A2]") {
  capture_content();
  traced_turn();
  settings.tool_names_in_activity = false;
  put();
  agent_calls("echo", R"({"word":"private"})");
  agent_calls("unheard_of");
  agent().use("u", "read", R"({"path":"private"})");
  run();
  agent().finish_use("u", text_result("private"));
  finish();
  CHECK(outline() == Names{"invoke_agent omp", "  start room", "  tools/call",
                           "  tools/call (unknown_tool)", "  execute_tool"});
  CHECK_THAT(all_text(), !Contains("echo") && !Contains("read") && !Contains("unheard") &&
                             !Contains("private"));
}

TEST_CASE_METHOD(TracedStory, "Of a server's URL a span has the address, unless a variable made it",
                 "[I4][P5]") {
  auto& server = world().resolver_answer.servers.at(0) = http_server("files");
  std::get<HttpServer>(server.link).url = "https://private:private@tenant.test/private?private";
  const bool from_variable = GENERATE(false, true);
  if (from_variable)
    server.secrets = {"tenant"};
  REQUIRE(traced_call().outcome() == "ok");
  CHECK((all_text().find("tenant.test") == std::string::npos) == from_variable);
  CHECK_THAT(all_text(), !Contains("private"));
}

TEST_CASE_METHOD(TracedStory, "Content that is asked for is cut, and a name is one bounded line",
                 "[I4]") {
  capture_content();
  const auto large = JsonObject{}.add("a", std::string(100'000, 'x')).take();
  done(call("files__echo", large));
  CHECK(attribute(span("tools/call echo"), "gen_ai.tool.call.arguments") ==
        large.substr(0, 16 * kib));
  done(call("a\n\xFF" + std::string(1000, 'b')));
  CHECK(spans->back().name == "tools/call a  " + std::string(125, 'b'));
}

} // namespace
} // namespace roomhost::test
