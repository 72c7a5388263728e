// What any store that has an outbox must do.

#include "store_fixture.hpp"

#include <roomhost/messages/read_time.hpp>

using namespace roomhost;
using namespace std::literals;
using test::entry;

namespace {

using Claimed = std::vector<std::string>;

struct EachOutbox : test::EachJournal {
  EachOutbox() { subscribe(); }

  void subscribe() {
    store->outbox()->subscribe(
        {{{first, {EntryType::message, EntryType::turn_ended}}, {second, {EntryType::turn_ended}}},
         [this] { ++told; }});
  }

  void write(const RoomId& room, const std::vector<JournalEntry>& entries) {
    REQUIRE(ask<void>(&JournalLedger::append, room, JournalWrite{entries, {}, {{"team", "é"}}}));
  }

  /// Gives each claimed delivery as its room and its `seq`.
  Claimed round(OutboxRound asked = {}, const ReceiverId& receiver = {"first"}) {
    asked.receiver = receiver;
    asked.now = now;
    asked.wanted = asked.wanted == 0 ? 10 : asked.wanted;
    asked.claimed_until = now + 4s;
    asked.counts = true;
    last = *ask<OutboxAnswer>(&Outbox::exchange, asked);
    Claimed names;
    for (const auto& delivery : last.claimed)
      names.push_back(delivery.room.value + std::string{delivery.data["seq"].text()});
    return names;
  }

  Claimed finish() { return round({.finished = {last.claimed.at(0).id}}); }
  std::string_view data() const { return last.claimed.at(0).data.text(); }

  void end_turns(std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i)
      REQUIRE(end(a, number(a)->stored.turn.value));
  }

  const ReceiverId first{"first"};
  const ReceiverId second{"second"};
  WallTime now = *read_time("2026-01-02");
  OutboxAnswer last;
  int told = 0;
};

} // namespace

TEST_CASE_METHOD(EachOutbox, "a room's deliveries come one at a time, in order", "[I2]") {
  REQUIRE(create(b));
  write(a, {entry(1, 1), entry(2, 1, "thinking"), entry(3, 1)});
  write(a, {entry(3, 1), entry(4, 1, "turn.ended")});
  write(b, {entry(1, 1)});
  write(b, {entry(2, 1, "thinking")});
  CHECK(told == 3);
  CHECK(round({}, second) == Claimed{"a4"});
  REQUIRE(round({.wanted = 1}) == Claimed{"a1"});
  CHECK(last.pending == 4);
  CHECK(data() == R"({"seq":1,"time":"2026-01-01T00:00:01.000Z","turn":1,"type":"message",)"
                  R"("text":"","room":"a","labels":{"team":"é"}})");
  const auto a1 = last.claimed[0].id;
  CHECK(round() == Claimed{"b1"});
  CHECK(finish().empty());
  CHECK(round({.finished = {a1}}) == Claimed{"a3"});
  const auto a3 = last.claimed[0].id;
  CHECK(round({.finished = {a1}}).empty());
  CHECK(round({.finished = {a3}}) == Claimed{"a4"});
  CHECK(finish().empty());
  CHECK(last.pending == 0);
}

TEST_CASE_METHOD(EachOutbox, "a delivery comes again as it was, when it is due", "[I2]") {
  write(a, {entry(1, 1), entry(2, 1)});
  REQUIRE(round() == Claimed{"a1"});
  const auto claimed = last.claimed[0];
  reopen();
  now += 3s;
  CHECK(round().empty());
  now += 1s;
  CHECK(round() == Claimed{"a1"});
  CHECK(round({.postponed = {{claimed.id, {now + 1h, 7}}}}).empty());
  now += 1h;
  REQUIRE(round() == Claimed{"a1"});
  CHECK(last.claimed[0].webhook_id == claimed.webhook_id);
  CHECK(last.claimed[0].failures == 7);
  CHECK(last.claimed[0].queued_at == read_time("2026-01-01T00:00:01Z"));
}

TEST_CASE_METHOD(EachOutbox, "pruning spares what is owed, until it is delivered", "[I2][J3]") {
  write(a, {entry(1, 1, "thinking"), entry(2, 1), entry(3, 1, "thinking")});
  end_turns(5);
  CHECK(page().first.value == 2);
  REQUIRE(round() == Claimed{"a2"});
  CHECK(last.claimed[0].data["text"].present());
  finish();
  end_turns(1);
  CHECK(page().first.value == 4);
}

TEST_CASE_METHOD(EachOutbox, "what is owed is pruned once the journal has grown", "[I2][J3]") {
  write(a, {entry(1, 1)});
  sql("UPDATE histories SET written = written + 268435456");
  write(a, {entry(2, 1)});
  end_turns(4);
  CHECK(page().first.value == 2);
  REQUIRE(round() == Claimed{"a1"});
  CHECK(last.claimed[0].data["erased"].is_true());
}

TEST_CASE_METHOD(EachOutbox, "a delivery outlives its entry and its room", "[I2]") {
  write(a, {entry(1, 1, "turn.ended", R"("status":"completed","text":"private")")});
  if (GENERATE(false, true)) {
    REQUIRE(ask<void>(&Store::delete_room, a));
    REQUIRE(create(a));
    write(a, {entry(1, 1, "thinking"), entry(2, 1)});
  } else {
    REQUIRE(ask<void>(&JournalLedger::erase_journal, a));
    write(a, {entry(2, 1)});
  }
  REQUIRE(round() == Claimed{"a1"});
  CHECK(data() == R"({"seq":1,"time":"2026-01-01T00:00:01.000Z","turn":1,"type":"turn.ended",)"
                  R"("status":"completed","erased":true,"room":"a","labels":{"team":"é"}})");
  REQUIRE(finish() == Claimed{"a2"});
  CHECK(last.claimed[0].data["text"].present());
}

TEST_CASE_METHOD(EachOutbox, "a sweep gives up the old ones, and the next move up", "[I2]") {
  write(a, {entry(1, 1, "turn.ended"), entry(2, 1)});
  REQUIRE(round() == Claimed{"a1"});
  CHECK(*ask<std::size_t>(&Outbox::sweep, *read_time("2026-01-01T00:00:02Z")) == 2);
  CHECK(round() == Claimed{"a2"});
  CHECK(round({}, second).empty());
}

TEST_CASE_METHOD(EachOutbox, "a store from before the outbox is upgraded whole", "[I2]") {
  write(a, {entry(1, 1)});
  drop_outbox();
  sql(database ? "UPDATE identity SET version = 2" : "PRAGMA user_version = 3");
  reopen();
  subscribe();
  write(a, {entry(2, 1)});
  CHECK(page().entries.size() == 2);
  CHECK(round() == Claimed{"a2"});
}
