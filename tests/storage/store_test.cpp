// What any store must do.

#include "usage_fixture.hpp"

using namespace roomhost;
using test::EachStore;

namespace {

struct WithoutJournal : test::StoreFixture {
  WithoutJournal() : StoreFixture{test::Backend::etcd} {}
};

std::vector<std::uint64_t> numbers_of(const std::vector<StoredTurn>& turns) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(turns.size());
  for (const auto& each : turns)
    numbers.push_back(each.turn.value);
  return numbers;
}

} // namespace

TEST_CASE_METHOD(EachStore, "a room comes back as it was last written") {
  const std::string body = "{\"workspace\": \"é'; DROP TABLE rooms; --\"}\n";
  REQUIRE(create(b));
  REQUIRE(ask<void>(&Store::replace_spec, a, StoredSpec{body, "/other"}));
  REQUIRE(ask<void>(&Store::replace_token, a, "newer"));
  reopen();
  const auto loaded = rooms();
  REQUIRE(loaded.size() == 2);
  CHECK(loaded[0].spec.body == body);
  CHECK(loaded[0].spec.base == "/other");
  CHECK(loaded[0].token_hash == "newer");
  CHECK(loaded[1].token_hash == "hash");
}

TEST_CASE_METHOD(EachStore, "a room that is not there is not found") {
  CHECK(ask<void>(&Store::replace_spec, b, StoredSpec{}).error().code == Errc::not_found);
  CHECK(ask<void>(&Store::replace_token, b, "hash").error().code == Errc::not_found);
  CHECK(ask<void>(&Store::delete_room, b).error().code == Errc::not_found);
  CHECK(ask<Generation>(&Store::next_generation, b, Generation{}).error().code == Errc::not_found);
  CHECK(number(b).error().code == Errc::not_found);
  CHECK(end(b, 1).error().code == Errc::not_found);
}

TEST_CASE_METHOD(EachStore, "generation numbers only rise") {
  CHECK(ask<Generation>(&Store::next_generation, a, Generation{})->value == 1);
  CHECK(ask<Generation>(&Store::next_generation, a, Generation{7})->value == 8);
  reopen();
  CHECK(rooms().at(0).generation.value == 8);
  CHECK(ask<Generation>(&Store::next_generation, a, Generation{2})->value == 9);
}

TEST_CASE_METHOD(WithoutJournal, "with no journal a turn that was cut off reads as failed",
                 "[L10]") {
  REQUIRE(number(a));
  REQUIRE(number(a));
  REQUIRE(end(a, 1));
  CHECK_FALSE(turns(a).at(0).outcome.present());
  reopen();
  const auto found = turns(a);
  CHECK(found.at(0).outcome["status"].equals("failed"));
  CHECK(found.at(0).outcome["error"]["code"].equals("unavailable"));
  CHECK(found.at(1).outcome["text"].equals("said"));
  CHECK(number(a)->stored.turn.value == 3);
}

TEST_CASE_METHOD(EachStore, "a key finds its own turn in its own room") {
  REQUIRE(create(b));
  CHECK_FALSE(number(a, {"key", "request"})->joined);
  CHECK_FALSE(number(b, {"key", "another"})->joined);
  CHECK(number(a, {"key", "another"}).error().code == Errc::invalid_request);
  REQUIRE(end(a, 1));
  reopen();
  const auto again = number(a, {"key", "request"});
  CHECK(again->joined);
  CHECK(again->stored.outcome["text"].equals("said"));
}

TEST_CASE_METHOD(EachStore, "finding a turn by its key adds none", "[L13]") {
  const auto find = [&](std::string request) {
    return ask<NumberedTurn>(&Store::find_turn, a, Idempotency{"key", std::move(request)});
  };
  CHECK(find("request").error().code == Errc::not_found);
  CHECK(turns(a).empty());
  REQUIRE(number(a, {"key", "request"}));
  CHECK(find("request")->stored.turn.value == 1);
  CHECK(find("another").error().code == Errc::invalid_request);
}

TEST_CASE_METHOD(EachStore, "old turns are dropped and unfinished ones never are") {
  for (std::uint64_t turn = 1; turn <= 7; ++turn)
    REQUIRE(number(a));
  for (std::uint64_t turn = 2; turn <= 7; ++turn)
    REQUIRE(end(a, turn));
  CHECK(numbers_of(turns(a)) == std::vector<std::uint64_t>{7, 6, 5, 1});
  CHECK(numbers_of(turns(a, 6, 2)) == std::vector<std::uint64_t>{6, 5});
  CHECK(turns(a, UINT64_MAX).size() == 4);
}

TEST_CASE_METHOD(EachStore, "a page of turns ends at its count or its bytes") {
  for (std::uint64_t turn = 1; turn <= 12; ++turn)
    REQUIRE(number(a));
  for (const std::uint64_t turn : {11, 5, 4})
    REQUIRE(end(a, turn, std::string(10'000, 'x')));
  using Numbers = std::vector<std::uint64_t>;
  const auto page = [&](std::uint64_t newest, PageLimit limit) {
    const auto read = *ask<TurnPage>(&Store::read_turns, a, TurnId{newest}, limit);
    return std::pair{numbers_of(read.turns), static_cast<int>(read.next.value)};
  };
  CHECK(page(0, PageLimit{100, 25'000}) == std::pair{Numbers{12, 11, 10, 9, 8, 7, 6, 5}, 4});
  CHECK(page(5, PageLimit{100, 1}) == std::pair{Numbers{5}, 4});
  CHECK(page(0, PageLimit{4}) == std::pair{Numbers{12, 11, 10, 9}, 8});
  CHECK(page(4, PageLimit{4}) == std::pair{Numbers{4, 3, 2, 1}, 0});
}

TEST_CASE_METHOD(EachStore, "a room's last error is kept until it is cleared or the room deleted") {
  const std::optional error = Error{Errc::server_failed, "it said \"no\"\n", true};
  CHECK(ask<void>(&Store::replace_last_error, b, error).error().code == Errc::not_found);
  REQUIRE(create(b));
  for (const auto& room : {a, b})
    REQUIRE(ask<void>(&Store::replace_last_error, room, error));
  REQUIRE(ask<void>(&Store::replace_spec, a, StoredSpec{"{}", "/"}));
  reopen();
  CHECK(rooms().at(0).last_error == error);
  REQUIRE(ask<void>(&Store::replace_last_error, a, std::nullopt));
  REQUIRE(ask<void>(&Store::delete_room, b));
  REQUIRE(create(b));
  for (const auto& room : rooms())
    CHECK_FALSE(room.last_error);
}

TEST_CASE("a turn that has read as failed under etcd's next owner stays so", "[L10]") {
  test::StoreFixture node{test::Backend::etcd};
  REQUIRE(node.number(node.a));
  node.reopen();
  CHECK_FALSE(node.end(node.a, 1));
  CHECK(node.turns(node.a).at(0).outcome["status"].equals("failed"));
}

TEST_CASE_METHOD(EachStore, "a room made again under the same id starts empty", "[L10]") {
  REQUIRE(number(a, {"key", "request"}));
  REQUIRE(ask<void>(&Store::delete_room, a));
  REQUIRE(create(a));
  CHECK(turns(a).empty());
  const auto first = number(a, {"key", "another"});
  CHECK(first->stored.turn.value == 1);
}

TEST_CASE_METHOD(EachStore, "calls complete in order and one that fails harms no other") {
  std::vector<std::uint64_t> numbered;
  int refused = 0;
  for (int i = 0; i < 50; ++i) {
    store->number_turn(a, {}, [&](auto turn) { numbered.push_back(turn->stored.turn.value); });
    store->create_room({a, {"taken", "/"}, "other"}, [&](auto made) { refused += made ? 0 : 1; });
  }
  settle();
  CHECK(refused == 50);
  REQUIRE(numbered.size() == 50);
  for (std::size_t i = 0; i < numbered.size(); ++i)
    CHECK(numbered[i] == i + 1);
  CHECK(rooms().at(0).spec.body == "{}");
}

TEST_CASE("etcd refuses every write of a node whose room has gone to another") {
  test::StoreFixture node{test::Backend::etcd};
  const auto& room = node.a;
  REQUIRE(node.number(room));
  node.cluster->depose(room);
  const auto code_of = [](const auto& result) {
    return result ? Errc::internal : result.error().code;
  };
  CHECK(code_of(node.end(room, 1)) == Errc::unavailable);
  CHECK(code_of(node.number(room)) == Errc::unavailable);
  CHECK(code_of(test::record(node, room, {.usage = {.input = 7}})) == Errc::unavailable);
  CHECK(test::total(node, room).input == 0);
  CHECK(code_of(node.ask<void>(&Store::replace_token, room, "newer")) == Errc::unavailable);
  CHECK(code_of(node.ask<Generation>(&Store::next_generation, room, Generation{})) ==
        Errc::unavailable);
  CHECK(code_of(node.ask<void>(&Store::delete_room, room)) == Errc::unavailable);
  CHECK(node.rooms().at(0).token_hash == "hash");
  CHECK(node.turns(room).at(0).outcome["status"].equals("failed"));
}

TEST_CASE("what is too large for etcd is refused if it is a spec, and cut if it is a turn's text") {
  test::StoreFixture node{test::Backend::etcd};
  const std::string large(1600 << 10, 'x');
  CHECK(node.create(node.b, large).error().code == Errc::limit_exceeded);
  REQUIRE(node.number(node.a));
  REQUIRE(node.end(node.a, 1, large));
  const auto outcome = node.turns(node.a).at(0).outcome;
  CHECK(outcome["status"].equals("completed"));
  CHECK(outcome["text"].string().size() >= 512 << 10);
}
