#include "story.hpp"

namespace roomhost::test {

// The manual shows this one.
TEST_CASE_METHOD(Script, "a result that a retirement overtakes reaches no one", "[testkit]") {
  put({"r"}, {.servers = {stdio_server("files")}});
  auto& call = send(msg::Call{.room = {"r"}, .tool = "files__echo"});
  until<msg::CallFinished>({.from = "call", .to = "room"});
  send(msg::Retire{.room = {"r"}});
  deliver_first<msg::Retire>({.to = "host"});
  deliver_first<msg::Retire>({.to = "room"});
  run();
  CHECK(call.outcome() == "generation_retired");
  CHECK(world().leftovers().empty());
}

TEST_CASE_METHOD(Story, "a failed expectation shows the messages that did flow", "[testkit]") {
  start();
  CHECK_THROWS_WITH(expect<msg::CloseFailed>(),
                    Contains("expected CloseFailed") && Contains("-> room#") &&
                        Contains(": Resolved") && Contains("done: files: initialize"));
}

TEST_CASE_METHOD(Story, "each word of a script can fail", "[testkit]") {
  start();
  CHECK_THROWS_AS(expect_nothing_more(), Failure);
  CHECK_THROWS_AS(deliver_first<msg::Close>(), Failure);
  CHECK_THROWS_AS(expect_no<msg::Resolved>(), Failure);
  CHECK_THROWS_AS(expect<msg::Resolved>({.from = "agent"}), Failure);
  CHECK_THROWS_AS(release("close files"), Failure);
  CHECK_THROWS_AS(agent(), Failure);
  CHECK_NOTHROW(expect_nothing_more());
}

} // namespace roomhost::test
