#include <roomhost/node/commands/rooms/entry_text.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;

TEST_CASE("the log shows a notice that belongs to no turn, and marks an estimate") {
  const auto line = [](std::string json) {
    return entry_text(journal_entry_in(Json::trusted(std::move(json))));
  };
  CHECK(line(R"({"seq":1,"time":"T","type":"notice","code":"network_denied","detail":"no"})") ==
        "1  T  no turn  notice  network_denied  no\n");
  CHECK(line(R"({"seq":2,"time":"T","turn":1,"type":"usage",)"
             R"("usage":{"input":5,"output":0,"estimated":true}})") ==
        "2  T  turn 1  usage  input 5  output 0  (estimated)\n");
}
