#pragma once

#include <roomhost/storage/store.hpp>
#include <roomhost/transport/alarm.hpp>

#include <map>

namespace roomhost {

/// Gives each turn one outcome, even while another store is full. A save that meets
/// `storage_failed` still fails, but the outcome is kept in memory and tried again, and meanwhile
/// reads with `"stored": false`.
class RetryingStore final : public Store {
public:
  /// Past `text_bytes` an outcome is kept without its text, and past `outcomes` not at all.
  struct Bounds {
    std::size_t text_bytes = 64 * mib;
    std::size_t outcomes = 10'000;
  };

  RetryingStore(boost::asio::io_context& loop, std::shared_ptr<Store> inner, Bounds bounds)
      : inner_{std::move(inner)}, bounds_{bounds}, pause_{loop} {}

  /// These two are for the loop.
  bool has_unstored(const RoomId& room) const;
  /// Tries each outcome once, now, and yields how many are left.
  void retry(const std::function<void(std::size_t)>& done);

  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override;
  void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) override;
  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override;
  void read_turns(RoomId room, TurnId newest, PageLimit limit, Handler<TurnPage> done) override;
  void delete_room(RoomId room, Handler<void> done) override;

  std::shared_ptr<Lease> lease() const override { return inner_->lease(); }
  JournalLedger* journal() override { return inner_->journal(); }
  UsageStore* usage() override { return inner_->usage(); }
  Outbox* outbox() override { return inner_->outbox(); }
  void rooms_with_open_turns(Handler<std::vector<RoomId>> done) override {
    inner_->rooms_with_open_turns(std::move(done));
  }
  Result<void> health() const override { return inner_->health(); }
  void load_rooms(Handler<std::vector<StoredRoom>> done) override {
    inner_->load_rooms(std::move(done));
  }
  void create_room(StoredRoom room, Handler<void> done) override {
    inner_->create_room(std::move(room), std::move(done));
  }
  void replace_spec(RoomId room, StoredSpec spec, Handler<void> done) override {
    inner_->replace_spec(std::move(room), std::move(spec), std::move(done));
  }
  void replace_token(RoomId room, std::string token_hash, Handler<void> done) override {
    inner_->replace_token(std::move(room), std::move(token_hash), std::move(done));
  }
  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override {
    inner_->replace_last_error(std::move(room), std::move(error), std::move(done));
  }
  void next_generation(RoomId room, Generation last, Handler<Generation> done) override {
    inner_->next_generation(std::move(room), last, std::move(done));
  }

private:
  using Key = std::pair<RoomId, TurnId>;

  void keep(const Key& key, TurnOutcome outcome);
  void drop(const Key& key);
  void retry_after(const Key& last, const std::function<void(std::size_t)>& done);
  void retry_later(unsigned failures);
  void fill_in(const RoomId& room, StoredTurn& turn) const;
  Handler<NumberedTurn> filling_in(RoomId room, Handler<NumberedTurn> done) const;

  std::shared_ptr<Store> inner_;
  Bounds bounds_;
  std::map<Key, TurnOutcome> unstored_;
  std::size_t text_bytes_ = 0;
  /// A pause or its round of retries is under way.
  bool retrying_ = false;
  Alarm pause_;
};

} // namespace roomhost
