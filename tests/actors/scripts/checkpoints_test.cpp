#include "journal_story.hpp"

using namespace roomhost;
using namespace roomhost::test;

namespace {

/// A live room whose one turn has changed its files from `zero` to `one`.
struct CheckpointStory : JournalStory {
  CheckpointStory() {
    settings.checkpoints = true;
    put();
    room_files() = "zero";
    done(turn());
    room_files() = "one";
    finish();
  }

  /// The next host, as if that one were killed now.
  explicit CheckpointStory(CheckpointStory& killed)
      : JournalStory{killed}, store{world().use_checkpoints(killed.store.rooms())} {}

  std::string& room_files() { return store.rooms()[room].files; }
  Replies<Rewound>& rewind(std::uint64_t turn = 0) { return send(msg::Rewind{room, {}, {{turn}}}); }
  Replies<WorkspaceHold>& hold_workspace() { return send(msg::HoldWorkspace{room}); }

  FakeCheckpoints& store = world().use_checkpoints();
};

} // namespace

TEST_CASE_METHOD(CheckpointStory, "a turn is recorded before its prompt and before its end",
                 "[W2]") {
  CHECK(types() == Names{"turn.queued", "turn.started", "usage", "files.changed", "turn.ended"});
  hold("record *");
  auto& second = done(turn());
  CHECK(agent().prompts().size() == 1);
  release("record start");
  finish();
  CHECK_FALSE(second.answered());
  release("record end");
  CHECK(done(second).value().status == TurnStatus::completed);
}

TEST_CASE_METHOD(CheckpointStory, "a checkpoint that fails or is late is a warning", "[W5]") {
  auto& events = done(watch());
  hold("record *");
  auto& second = turn();
  fail("record start");
  finish();
  advance(settings.limits.checkpoint_timeout);
  CHECK(second.value().status == TurnStatus::completed);
  const auto warnings = events.seen<event::Warning>();
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings[0].error.detail, Contains("start of turn 2 failed: the disk is full"));
  CHECK_THAT(warnings[1].error.detail,
             Contains("end of turn 2 failed") && Contains("checkpointTimeoutMs"));
}

TEST_CASE_METHOD(CheckpointStory, "a retirement waits for a checkpoint only as long as for a close",
                 "[W5]") {
  hold(GENERATE("record start", "record end"));
  let_through("agent: finish");
  auto& second = done(turn());
  auto& retired = retire();
  advance(settings.limits.close_timeout);
  CHECK(second.answered());
  CHECK(retired.outcome() == "ok");
}

TEST_CASE_METHOD(CheckpointStory, "a rewind is refused while a turn or another rewind is there",
                 "[W3]") {
  turn();
  CHECK(done(rewind()).outcome() == "busy");
  finish();
  CHECK(done(rewind(9)).outcome() == "not_found");
  CHECK(status().state == RoomState::live);
  auto& first = rewind();
  CHECK(done(rewind()).outcome() == "busy");
  CHECK(first.outcome() == "ok");
}

TEST_CASE_METHOD(CheckpointStory, "what comes during a rewind is served after it", "[W3]") {
  hold("restore");
  auto& rewound = done(rewind());
  CHECK(leftovers() == Names{"claim"});
  auto& retired = retire();
  auto& held = hold_workspace();
  auto& diff = send(msg::ReadDiff{room});
  auto& called = call();
  done(turn());
  CHECK(Names{std::string{retired.outcome()}, std::string{held.outcome()},
              std::string{diff.outcome()}, std::string{called.outcome()}} == Names(4, "waiting"));
  release("restore");
  CHECK(done(rewound).value().undo == "undo_1");
  CHECK(diff.value().files.empty());
  CHECK(called.outcome() == "ok");
  const auto all = types();
  CHECK(Names(all.end() - 3, all.end()) == Names{"rewound", "turn.queued", "turn.started"});
}

TEST_CASE_METHOD(CheckpointStory, "a rewind whose entry is stored late has only that one", "[W3]") {
  hold("append");
  auto& rewound = rewind();
  advance(6s);
  CHECK(rewound.outcome() == "ok");
  auto& started = done(start());
  let_through("append");
  release("append");
  CHECK(done(started).outcome() == "ok");
  CHECK(each(EntryType::rewound, "undo") == Names{"undo_1"});
}

TEST_CASE_METHOD(CheckpointStory, "a rewind waits for whoever holds the workspace", "[W3]") {
  auto& held = done(hold_workspace());
  auto& rewound = done(rewind());
  room_files() = "written";
  CHECK_FALSE(rewound.answered());
  held.answers.clear();
  done(send(msg::Rewind{room, {}, {.undo = done(rewound).value().undo}}));
  CHECK(room_files() == "written");
}

TEST_CASE_METHOD(CheckpointStory, "a rewind that cannot begin changes nothing", "[W3]") {
  const auto* step = GENERATE("close agent", "claim", "begin rewind");
  hold(step);
  auto& rewound = rewind();
  fail(step);
  let_through(step);
  CHECK(done(rewound).outcome() != "ok");
  CHECK(room_files() == "one");
  CHECK(done(call()).outcome() == "ok");
}

TEST_CASE_METHOD(CheckpointStory, "a rewind that fails halfway is tried again before any work",
                 "[W3]") {
  hold("restore");
  auto& rewound = rewind();
  fail("restore");
  CHECK_THAT(done(rewound).error().detail, Contains("unfinished"));
  auto& refused = turn();
  fail("restore");
  CHECK(done(refused).outcome() == "storage_failed");
  CHECK(leftovers().empty());
  let_through("restore");
  CHECK(done(call()).outcome() == "ok");
  CHECK(room_files() == "zero");
  CHECK(each(EntryType::rewound, "undo") == Names{"undo_1"});
}

TEST_CASE_METHOD(CheckpointStory, "the next host finishes a rewind, and notes it once", "[W3]") {
  hold(GENERATE("restore", "append", "mark finished"));
  done(rewind());
  CheckpointStory next{*this};
  CHECK(next.each(EntryType::rewound, "undo") == Names{"undo_1"});
  CHECK(next.room_files() == "zero");
  CHECK(next.leftovers().empty());
}

TEST_CASE_METHOD(CheckpointStory,
                 "a shutdown waits for a rewind that has begun, and ends one that has not",
                 "[W3]") {
  const std::string step = GENERATE("close agent", "restore");
  hold(step);
  auto& rewound = done(rewind());
  auto& stopped = done(send(msg::Shutdown{}));
  CHECK_FALSE(stopped.answered());
  release(step);
  CHECK(done(stopped).outcome() == "ok");
  CHECK(rewound.outcome() == (step == "restore" ? "ok" : "unavailable"));
  CHECK(room_files() == (step == "restore" ? "zero" : "one"));
}

TEST_CASE_METHOD(CheckpointStory, "a fork may be made during a turn, and both journals have it",
                 "[W4]") {
  done(turn());
  room_files() = "two";
  CHECK(done(send(msg::Fork{room, {}, {room, "/work/f"}})).outcome() == "already_exists");
  const RoomId child{"f"};
  const auto forked = done(send(msg::Fork{room, {}, {child, "/work/f"}})).value();
  send(msg::Put{child, forked.spec});
  done(send(msg::Start{child}));
  CHECK(store.rooms()[child].files == "one");
  CHECK(each(EntryType::forked, "atTurn") == Names{"1"});
  CHECK(ledger.rooms().at(child).entries.at(0).json["parent"].string() == "r");
}

TEST_CASE_METHOD(CheckpointStory, "a reset keeps the conversation unless the checkpoints have gone",
                 "[W5]") {
  hold("erase checkpoints");
  auto& reset = send(msg::Retire{room, {}, RetireMode::now, true});
  fail("erase checkpoints");
  CHECK(done(reset).outcome() == "storage_failed");
  CHECK(asked("erase conversation") == 0);
}

TEST_CASE_METHOD(Story, "a clone comes after the resolver and before all else", "[W6]") {
  world().resolver_answer.repository = {"https://git.test/r"};
  world().resolver_answer.expires_in = 10min;
  hold("clone");
  auto& started = start();
  advance(9min);
  CHECK(leftovers() == Names{"clone", "claim"});
  SECTION("and the credentials age meanwhile") {
    release("clone");
    advance(59s);
    CHECK(status().state == RoomState::live);
    advance(1s);
    CHECK(started.outcome() == "ok");
  }
  SECTION("and its failure is the start's") {
    GENERATE(false, true) ? fail("clone") : advance(1min);
    CHECK(done(started).outcome() == "repository_failed");
  }
  SECTION("and a retirement ends it") {
    CHECK(done(retire()).outcome() == "ok");
  }
  CHECK(leftovers().empty());
}
