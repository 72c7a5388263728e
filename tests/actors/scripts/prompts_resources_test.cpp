#include "story.hpp"

#include <roomhost/messages/json/writer.hpp>

namespace roomhost::test {
namespace {

/// A room with two servers that have prompts and resources.
struct RelayStory : Story {
  RelayStory() {
    world().resolver_answer.servers = {stdio_server("files"), stdio_server("notes")};
    world().offer("files") = {.prompts = {{"review", "plan", "undo"}},
                              .resources = {{"file:///a", "shared://one"}},
                              .templates = {{"file:///{path}"}}};
    world().offer("notes") = {.prompts = {{"review"}},
                              .resources = {{"note://1", "shared://one"}},
                              .templates = {{"file:///notes/{id}.md"}}};
  }

  Replies<ToolResult>& request(Method method, std::string params = "{}", ClientId from = {}) {
    return send(msg::Call{.room = room,
                          .arguments = Json::trusted(std::move(params)),
                          .method = method,
                          .context = std::make_shared<CallContext>(CallContext{from})});
  }

  Replies<ToolResult>& about(Method method, const std::string& uri, ClientId from = {}) {
    return request(method, JsonObject{}.add("uri", uri).take(), from);
  }

  Names listed(Method method, std::string_view member, std::string_view key) {
    Names keys;
    for (const auto& item : done(request(method)).value().result[member].elements())
      keys.push_back(item[key].string());
    return keys;
  }
  Names prompts() { return listed(Method::list_prompts, "prompts", "name"); }
  Names resources() { return listed(Method::list_resources, "resources", "uri"); }

  /// The server that was asked for it, or the error's code.
  std::string reader_of(const std::string& uri) {
    const auto before = asked("files: call resources/read");
    const auto outcome = done(about(Method::read_resource, uri)).outcome();
    if (outcome != "ok")
      return std::string{outcome};
    return asked("files: call resources/read") > before ? "files" : "notes";
  }

  Replies<void>& listen(ClientId client) {
    return send(msg::Listen{.room = room, .client = client});
  }
  FakeServer& notes() { return world().server("notes"); }
};

Names notices_of(const Replies<void>& listener) {
  Names heard;
  for (const auto& notice : listener.heard<Notice>())
    heard.push_back(notice.kind == Notice::Kind::resource_updated
                        ? notice.params["uri"].string()
                        : std::string{name_of(notice.kind)});
  return heard;
}

} // namespace

TEST_CASE_METHOD(RelayStory, "lists are asked for only on demand, paged and merged", "[M1]") {
  go_live();
  CHECK(asked("*: list *") == 0);
  CHECK(prompts() == Names{"files__review", "files__plan", "files__undo", "notes__review"});
  CHECK(asked("files: list prompts") == 2);
  CHECK(resources() == Names{"file:///a", "shared://one", "note://1"});

  world().offer("notes").resources->push_back("note://unannounced");
  CHECK(resources().back() == "note://unannounced");
}

TEST_CASE_METHOD(RelayStory, "a list never rests on a page asked for before it", "[M1]") {
  hold("notes: list prompts");
  auto& first = request(Method::list_prompts);
  run();
  auto& second = request(Method::list_prompts);
  auto& third = request(Method::list_prompts);
  run();
  release("notes: list prompts");
  CHECK(done(first).outcome() == "ok");
  CHECK(second.outcome() == "waiting");
  release("notes: list prompts");
  CHECK(done(second).outcome() == "ok");
  CHECK(third.outcome() == "ok");
  CHECK(asked("notes: list prompts") == 2);
}

TEST_CASE_METHOD(RelayStory, "a prompt reaches its server under that server's name", "[M1]") {
  auto& got = request(Method::get_prompt, R"({"arguments":{"n":1e400},"name":"notes__review"})");
  CHECK(done(got).outcome() == "ok");
  CHECK(notes().calls().at(0).arguments.text() == R"({"name":"review","arguments":{"n":1e400}})");
  done(request(Method::complete,
               R"({"ref":{"type":"ref/prompt","name":"files__plan"},"argument":{"name":"a"}})"));
  CHECK(files().calls().at(0).arguments.text() ==
        R"({"ref":{"type":"ref/prompt","name":"plan"},"argument":{"name":"a"}})");
  CHECK(asked("notes: list prompts") == 1);
  CHECK(done(request(Method::get_prompt, R"({"name":"review"})")).outcome() == "not_found");
  CHECK(done(request(Method::get_prompt, R"({"name":7})")).outcome() == "invalid_request");
}

TEST_CASE_METHOD(RelayStory, "a read goes by listed URI, then template, then link", "[M1]") {
  CHECK(reader_of("note://1") == "notes");
  CHECK(reader_of("shared://one") == "files");
  CHECK(reader_of("file:///b") == "files");
  CHECK(reader_of("file:///notes/7.md") == "notes");
  CHECK(reader_of("file:///notes/7.md.bak") == "files");
  CHECK(asked("notes: list resources") == 1);
  CHECK(reader_of("blob://9") == "not_found");
  CHECK(reader_of(std::string(8193, 'u')) == "limit_exceeded");

  hold("notes: call echo");
  done(call("notes__echo"));
  notes().answer(notes().calls().size() - 1, R"({"content":[)"
                                             R"({"type":"resource_link","uri":"blob://9"},)"
                                             R"({"type":"resource_link","uri":"file:///a"}]})");
  run();
  CHECK(reader_of("blob://9") == "notes");
  CHECK(reader_of("file:///a") == "files");
}

TEST_CASE_METHOD(RelayStory, "a server that cannot list costs only its own part", "[M1]") {
  auto& events = watch();
  hold("notes: list resources");
  auto& list = request(Method::list_resources);
  const bool silent = GENERATE(true, false);
  if (silent)
    advance(20s);
  else
    fail("notes: list resources");
  CHECK(done(list).value().result["resources"].elements().size() == 2);
  CHECK_THAT(events.seen<event::Warning>().at(0).error.detail,
             Contains("resources/list failed for server \"notes\""));
  let_through("notes: list resources");
  CHECK(reader_of("note://1") == "notes");
}

TEST_CASE_METHOD(RelayStory, "lists are bounded", "[M1][limits]") {
  settings.limits.listed_items = 3;
  put();
  CHECK_THAT(done(request(Method::list_prompts)).error().detail, Contains("listedItems is 3"));
  world().offer("files").prompts->push_back("fourth");
  CHECK(prompts() == Names{"notes__review"});
}

TEST_CASE_METHOD(RelayStory, "a policy closes prompts and resources, and never by chance",
                 "[C10][M2]") {
  SECTION("by name") {
    settings.tool_policy.deny = {"files/@prompts", "notes/@resources"};
    put();
    CHECK(prompts() == Names{"notes__review"});
    CHECK(resources() == Names{"file:///a", "shared://one"});
    CHECK(done(request(Method::get_prompt, R"({"name":"files__plan"})")).outcome() == "not_found");
    done(about(Method::read_resource, "note://1"));
    CHECK(notes().calls().empty());
    CHECK(tool_names() == Names{"files__echo", "notes__echo"});
  }
  SECTION("an allow-list of tools leaves them closed") {
    settings.tool_policy.allow = {{"files/*s", "files/?*", "notes/*"}};
    put();
    CHECK(prompts() == Names{"notes__review"});
    CHECK(resources() == Names{"note://1", "shared://one"});
    CHECK(asked("files: list *") == 0);
  }
}

TEST_CASE_METHOD(RelayStory, "a request that waits for lists holds a slot, and can be left",
                 "[T2][T3][M3]") {
  settings.limits.pending_calls = 1;
  put();
  hold("notes: list resources");
  auto& read = done(about(Method::read_resource, "note://1"));
  CHECK(status().pending_calls == 1);
  CHECK(done(call()).outcome() == "at_capacity");
  client().leave(read);
  expect<msg::Revoke>({"listing", "connection"});
  release("notes: list resources");
  CHECK(done(read).outcome() == "waiting");
  CHECK(notes().calls().empty());
  CHECK(done(call()).outcome() == "ok");
}

TEST_CASE_METHOD(RelayStory, "retiring fences relayed requests, and draining serves them",
                 "[T5][L4][M3]") {
  hold(GENERATE("notes: list resources", "notes: call resources/read"));
  auto& read = done(about(Method::read_resource, "note://1"));
  const auto mode = GENERATE(RetireMode::now, RetireMode::drain);
  auto& retired = done(retire(mode));
  CHECK(retired.outcome() == (mode == RetireMode::now ? "ok" : "waiting"));
  release("notes: *");
  CHECK(done(read).outcome() == (mode == RetireMode::now ? "generation_retired" : "ok"));
  CHECK(retired.outcome() == "ok");
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(RelayStory, "an update reaches only those who subscribed there", "[M4]") {
  const ClientId ann{1};
  const ClientId bob{2};
  auto& anns = listen(ann);
  auto& bobs = listen(bob);
  CHECK(done(about(Method::subscribe, "note://1", ClientId{3})).outcome() == "invalid_request");
  done(about(Method::subscribe, "note://1", ann));
  done(about(Method::subscribe, "file:///a", ann));
  done(about(Method::subscribe, "file:///a", bob));
  for (const auto* uri : {"note://1", "note://1/part", "note://12", "file:///a"})
    notes().announce_update(uri);
  files().announce_update("file:///a");
  advance(1s);
  CHECK_THAT(notices_of(anns),
             Catch::UnorderedEquals(Names{"note://1", "note://1/part", "file:///a"}));
  CHECK(notices_of(bobs) == Names{"file:///a"});

  client().leave(anns);
  run();
  CHECK(notes().subscriptions().empty());
  CHECK(files().subscriptions() == std::set<std::string>{"file:///a"});
  CHECK(done(about(Method::unsubscribe, "file:///a", bob)).outcome() == "ok");
  CHECK(files().subscriptions().empty());
}

TEST_CASE_METHOD(RelayStory, "subscriptions are bounded, and outlive generations", "[M4][limits]") {
  settings.limits.subscriptions = 1;
  put();
  const ClientId ann{1};
  listen(ann);
  done(about(Method::subscribe, "note://1", ann));
  CHECK(done(about(Method::subscribe, "note://1", ann)).outcome() == "ok");
  CHECK_THAT(done(about(Method::subscribe, "file:///a", ann)).error().detail,
             Contains("subscriptions is 1"));
  done(retire());
  go_live();
  CHECK(notes().subscriptions() == std::set<std::string>{"note://1"});

  done(retire());
  CHECK(done(about(Method::unsubscribe, "note://1", ann)).outcome() == "ok");
  CHECK(status().state == RoomState::idle);
  go_live();
  CHECK(notes().subscriptions().empty());
}

TEST_CASE_METHOD(RelayStory, "listeners hear when a list that they have may have changed", "[M4]") {
  auto& listener = listen(ClientId{1});
  CHECK(reader_of("shared://one") == "files");
  prompts();
  CHECK(notices_of(listener).empty());

  world().offer("files").resources->pop_back();
  files().write(R"({"jsonrpc":"2.0","method":"notifications/resources/list_changed"})");
  advance(1s);
  CHECK(notices_of(listener) == Names{"notifications/resources/list_changed"});
  CHECK(reader_of("shared://one") == "notes");

  done(retire());
  go_live();
  CHECK(notices_of(listener).size() == 3);
}

TEST_CASE_METHOD(RelayStory, "a list being made does not hide whose a server's request is",
                 "[M5]") {
  hold("files: list prompts");
  hold("files: call echo");
  auto context = std::make_shared<CallContext>(
      CallContext{ClientId{1}, Json::trusted(R"({"elicitation":{}})")});
  auto& called = done(send(msg::Call{.room = room, .tool = "files__echo", .context = context}));
  done(request(Method::list_prompts));
  files().elicit(0);
  CHECK(done(called).heard<InputRequest>().size() == 1);
}

TEST_CASE_METHOD(Story, "a request that outlives its client's calls goes to no later client",
                 "[M5]") {
  hold("files: call *");
  const auto call_as = [&](std::uint64_t client) -> auto& {
    const auto context = std::make_shared<CallContext>(
        CallContext{ClientId{client}, Json::trusted(R"({"elicitation":{}})")});
    return done(send(msg::Call{.room = room, .tool = "files__echo", .context = context}));
  };
  call_as(1);
  call_as(1);
  files().elicit(0);
  run();
  files().answer(0, "{}");
  auto& later = call_as(2);
  files().answer(1, "{}");
  CHECK(done(later).heard<InputRequest>().empty());
  CHECK(files().elicitations().at(0).answers.at(0)["error"].present());
}

TEST_CASE_METHOD(Story, "a server's elicitation in a turn is a question to the room's client",
                 "[N5][M5]") {
  auto& running = running_turn();
  hold("files: call *");
  agent().call("a", "mcp__files_echo");
  run();
  files().elicit(0);
  const auto question = done(running).seen<Question>().at(0);
  CHECK(question.server == "files");
  CHECK(status().activity.kind == ActivityKind::waiting);
  const auto give = [&](std::string text) {
    return done(send(msg::AnswerQuestion{room, {}, question.id, std::move(text)})).outcome();
  };

  SECTION("which is answered") {
    CHECK(give("yes") == "invalid_request");
    CHECK(give(R"({"word":7})") == "invalid_request");
    CHECK(give(R"({"word":"yes"})") == "ok");
    CHECK(status().activity.kind == ActivityKind::tool);
    CHECK(files().elicitations().at(0).answers.at(0)["result"].text() ==
          R"({"action":"accept","content":{"word":"yes"}})");
  }
  SECTION("which goes with its call") {
    agent().cancel("a");
    run();
    CHECK(give(R"({"word":"late"})") == "not_found");
    CHECK(files().elicitations().at(0).answers.at(0)["error"].present());
  }
}

} // namespace roomhost::test
