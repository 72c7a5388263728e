// Outcomes that a store refuses at first.

#include "store_fixture.hpp"

#include <roomhost/storage/retrying_store.hpp>

using namespace roomhost;

namespace {

/// SQLite refuses every change while its file is elsewhere.
struct RefusingStore : test::StoreFixture {
  RefusingStore() {
    for (const auto* key : {"one", "two", "three"})
      REQUIRE(number(a, {key, "request"}));
    store = retrying = std::make_shared<RetryingStore>(loop, store, RetryingStore::Bounds{10, 2});
    std::filesystem::rename(folder / "node.db", folder / "aside");
  }

  void mend() const { std::filesystem::rename(folder / "aside", folder / "node.db"); }

  std::size_t retry() {
    std::optional<std::size_t> left;
    retrying->retry([&](std::size_t count) { left = count; });
    for (loop.restart(); !left;)
      loop.run_one();
    return *left;
  }

  std::shared_ptr<RetryingStore> retrying;
};

} // namespace

TEST_CASE_METHOD(RefusingStore, "a refused outcome is shown as such until it is stored", "[L10]") {
  CHECK(end(a, 3).error().code == Errc::storage_failed);
  for (const auto& outcome :
       {turns(a).at(0).outcome, number(a, {"three", "request"})->stored.outcome}) {
    CHECK(outcome["text"].equals("said"));
    CHECK(outcome["stored"].is_false());
  }
  CHECK(retry() == 1);
  mend();
  for (loop.restart(); retrying->has_unstored(a);)
    loop.run_one();
  CHECK_FALSE(turns(a).at(0).outcome["stored"].present());
  retrying = nullptr;
  reopen();
  CHECK(turns(a).at(0).outcome["text"].equals("said"));
}

TEST_CASE_METHOD(RefusingStore, "refused outcomes take bounded memory") {
  for (std::uint64_t turn = 1; turn <= 3; ++turn)
    REQUIRE_FALSE(end(a, turn, "8 bytes."));
  mend();
  CHECK(retry() == 0);
  const auto found = turns(a);
  CHECK(found.at(2).outcome["text"].equals("8 bytes."));
  CHECK(found.at(1).outcome["status"].equals("completed"));
  CHECK(found.at(1).outcome["text"].equals(""));
  CHECK(found.at(1).outcome["error"]["code"].equals("storage_failed"));
  CHECK_FALSE(found.at(0).outcome.present());
}

TEST_CASE_METHOD(RefusingStore, "a refused outcome goes with its room", "[L10]") {
  REQUIRE_FALSE(end(a, 1));
  mend();
  REQUIRE(ask<void>(&Store::delete_room, a));
  CHECK_FALSE(retrying->has_unstored(a));
}
