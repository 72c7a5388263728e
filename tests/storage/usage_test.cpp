// What any store must do with usage.

#include "usage_fixture.hpp"

#include <roomhost/messages/to_json.hpp>
#include <roomhost/storage/retrying_store.hpp>

#include <cmath>
#include <random>
#include <set>

using namespace roomhost;
using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::hours;
using test::EachStore;
using test::Inputs;

namespace {

/// Its id is its input.
UsageRecord request_at(WallTime time, std::uint64_t input, std::string model = "m",
                       Labels labels = {}) {
  return {{{1}, input}, time, std::move(model), std::move(labels), {.input = input}};
}

std::string usage_text(const Usage& usage) {
  return to_json(usage).take();
}

} // namespace

TEST_CASE_METHOD(EachStore, "a room's total has each request once, as it was last told", "[S4]") {
  const auto now = WallTime::clock::now();
  const auto tell = [&](std::uint64_t generation, std::uint64_t request, Usage usage) {
    REQUIRE(record(*this, a, {{{generation}, request}, now, "m", {}, usage}));
  };
  const auto check_sums = [&](const Usage& expected) {
    CHECK(usage_text(total(*this, a)) == usage_text(expected));
    const auto groups = ask<UsageGroups>(&UsageStore::sum_usage, UsageQuery{});
    CHECK(usage_text(groups->at(std::nullopt).usage()) == usage_text(expected));
  };
  CHECK(total(*this, a).tokens() == 0);
  CHECK(record(*this, b, {}).error().code == Errc::not_found);
  CHECK(ask<Usage>(&UsageLedger::read_usage, b).error().code == Errc::not_found);

  tell(1, 1, {1000, 4000, 0, 0, 0.7, true});
  tell(1, 2, {500, 0, 0, 0, 0.1, true});
  check_sums({1500, 4000, 0, 0, 0.8, true});
  for (int sent = 0; sent < 2; ++sent)
    tell(1, 1, {1, 2, 3, 4, 0.1});
  reopen();
  store = std::make_shared<RetryingStore>(loop, store, RetryingStore::Bounds{});
  check_sums({501, 2, 3, 4, 0.2, true});
  tell(1, 2, {});
  tell(2, 1, {10, 0, 0, 0, 0.2});
  if (store->journal() != nullptr)
    REQUIRE(ask<void>(&JournalLedger::erase_journal, a));
  check_sums({11, 2, 3, 4, 0.3});

  REQUIRE(ask<void>(&Store::delete_room, a));
  REQUIRE(create(a));
  CHECK(usage_text(total(*this, a)) == usage_text({}));
  REQUIRE(record(*this, a, {{{1}, 1}, now + 1ms, "m", {}, {.input = 100}}));
  CHECK(total(*this, a).tokens() == 100);
  CHECK(inputs(*this, {"room"}) == Inputs{{"a", 111}});
}

TEST_CASE_METHOD(EachStore, "usage is grouped as it was used, and old usage by the hour or day") {
  const WallTime now = floor<Millis>(WallTime::clock::now());
  const WallTime last_week = floor<days>(now) - days{7};
  const WallTime last_year = last_week - days{365};
  const std::string odd = "é\"/'; --";
  REQUIRE(create(b));
  REQUIRE(record(*this, a, request_at(now - 1ms, 1, "m", {{"customer", "acme"}})));
  REQUIRE(record(*this, a, request_at(now, 2, "x/y", {{"customer", odd}, {"tier", "1"}})));
  REQUIRE(record(*this, b, request_at(last_week + 90min, 4, "m", {{"customer", "acme"}})));
  REQUIRE(record(*this, b, request_at(last_year + 90min, 8)));
  REQUIRE(ask<void>(&Store::delete_room, b));

  // A store's first record makes it erase what has expired.
  reopen();
  REQUIRE(record(*this, a, request_at(now, 0, "unused")));
  for (const auto& range : usage_rows::expired(now))
    while (!ask<usage_rows::Rows>(&UsageStore::read_rows, range)->empty()) {
    }
  CHECK(ask<usage_rows::Rows>(&UsageStore::read_rows, usage_rows::all_sums)->size() == 3 * 3 + 3);

  CHECK(inputs(*this, {"customer"}) == Inputs{{"acme", 5}, {odd, 2}, {"-", 8}});
  CHECK(inputs(*this, {"model"}) == Inputs{{"m", 13}, {"x/y", 2}});
  CHECK(inputs(*this, {"room"}) == Inputs{{"a", 3}, {"b", 12}});
  const auto day = [](WallTime time) { return rfc3339(time).substr(0, 10); };
  CHECK(inputs(*this, {"day", {}, now - 1h}) == Inputs{{day(last_year), 8}, {day(last_week), 4}});
  CHECK(inputs(*this, {"", now}) == Inputs{{"-", 2}});
  CHECK(inputs(*this, {"", now - 1ms, now}) == Inputs{{"-", 1}});
  CHECK(inputs(*this, {"", last_week + 119min, last_week + 2h}) == Inputs{{"-", 4}});
  CHECK(inputs(*this, {"", last_year + 23h, last_week + 119min}) == Inputs{{"-", 8}});
  CHECK(inputs(*this, {"", now + 1ms}).empty());
}

TEST_CASE_METHOD(test::StoreFixture, "usage of more than one page is added up, and erased") {
  const auto now = WallTime::clock::now();
  constexpr auto count = 2 * UsageStore::rows_read_at_once + 1;
  for (std::uint64_t i = 1; i <= count; ++i)
    store->usage()->record_usage(a, request_at(now - days{3}, i, std::to_string(i)),
                                 [](const auto&) {});
  CHECK(inputs(*this, {}) == Inputs{{"-", count * (count + 1) / 2}});
  while (!ask<usage_rows::Rows>(&UsageStore::read_rows, usage_rows::expired(now)[0])->empty()) {
  }
  CHECK(inputs(*this, {"model"}).size() == count);
}

TEST_CASE("usage is recorded after an outage of etcd that the lease outlasts", "[S4]") {
  test::StoreFixture node{test::Backend::etcd};
  node.cluster->stop();
  node.store->usage()->record_usage(node.a, request_at(WallTime::clock::now(), 7),
                                    [](const Result<void>& recorded) { CHECK(recorded); });
  bool refused = false;
  node.store->load_rooms([&](const auto& rooms) { refused = !rooms; });
  for (node.loop.restart(); !refused;)
    node.loop.run_one();
  node.cluster->start();
  CHECK(total(node, node.a).input == 7);
}

TEST_CASE("the rows that are kept give any period, with its bounds as the rule has them") {
  std::mt19937_64 random{1};
  const auto now = *read_time("2027-03-10T00:20:30Z");
  const auto some_time = [&] {
    const std::array<Millis, 4> spans{2h, 27h, days{63}, days{100}};
    return now - Millis{random() % spans.at(random() % spans.size()).count()};
  };
  const auto as_read = [&](WallTime bound) -> WallTime {
    if (now - bound > days{60})
      return floor<days>(bound);
    return now - bound > 24h ? floor<hours>(bound) : bound;
  };
  usage_rows::Rows rows;
  std::multiset<WallTime> times;
  for (std::uint64_t i = 1; i <= 1000; ++i) {
    const UsageRecord one{{{1}, i}, *times.insert(some_time()), "m", {}, {.input = 1}};
    usage_rows::count(rows, usage_rows::keys_of({"a"}, one), one);
  }
  for (const auto& [first, end] : usage_rows::expired(now))
    rows.erase(rows.lower_bound(first), rows.lower_bound(end));
  for (int i = 0; i < 200; ++i) {
    const auto [since, until] = std::minmax({some_time(), some_time()});
    Tally sum;
    for (const auto& [first, end] : usage_rows::covering(since, until, now))
      for (auto row = rows.lower_bound(first); row != rows.lower_bound(end); ++row)
        sum += Tally{JsonView{row->second}};
    INFO(rfc3339(since) << " to " << rfc3339(until));
    CHECK(static_cast<std::ptrdiff_t>(sum.usage().input) ==
          std::distance(times.lower_bound(as_read(since)), times.lower_bound(as_read(until))));
  }
}

TEST_CASE("no count that a provider makes up wraps a sum", "[S4]") {
  Tally sum;
  for (int i = 0; i < 20; ++i)
    sum += Tally{Usage{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, 1e300}};
  JsonObject row;
  const auto read = Tally{sum.add_to(row).json()}.usage();
  CHECK(read.tokens() == 4 * read.input);
  CHECK(read.tokens() > UINT64_MAX / 4);
  CHECK(read.cost > 1e9);
  CHECK(Tally{Usage{.cost = std::nan("")}} == Tally{});
}
