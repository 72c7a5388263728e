#pragma once

#include <roomhost/storage/sql/history.hpp>
#include <roomhost/storage/sql/job_queue.hpp>

namespace roomhost::sql {

/// A store's turns, journals, usage and outbox, for one that can give a room's `History`.
class HistoryStore : public Store, public JournalLedger, public UsageStore, public Outbox {
public:
  JournalLedger* journal() final { return this; }
  UsageStore* usage() final { return this; }
  Outbox* outbox() final { return this; }

  void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) final;
  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override;
  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) final;
  void read_turns(RoomId room, TurnId newest, PageLimit limit, Handler<TurnPage> done) final;

  void open_journal(RoomId room, Handler<JournalHead> done) final;
  void append(RoomId room, JournalWrite write, Handler<void> done) final;
  void read_journal(RoomId room, JournalQuery query, Handler<JournalPage> done) final;
  void erase_journal(RoomId room, Handler<void> done) final;

  void read_usage(RoomId room, Handler<Usage> done) final;

  void subscribe(Subscribers subscribers) final;
  void exchange(OutboxRound round, Handler<OutboxAnswer> done) final;
  void sweep(WallTime before, Handler<std::size_t> done) final;

protected:
  explicit HistoryStore(std::size_t turns_kept) : turns_kept_{turns_kept} {}

  /// `erase` is a write that should leave no trace.
  enum class Access { read, write, erase };
  /// It runs on another thread, and perhaps more than once.
  using Work = std::function<Result<void>(History&)>;

  /// Runs `work` in a transaction, or fails with `not_found`.
  virtual void with_history(RoomId room, Access access, Work work, Handler<void> done) = 0;
  /// For work that is about no one room.
  virtual JobQueue& common_jobs() = 0;

  /// The same, for work that yields a value.
  template <class T, class Yield>
  void yield(RoomId room, Access access, Handler<T> done, Yield work) {
    const auto result = std::make_shared<Result<T>>();
    with_history(
        std::move(room), access,
        [result, work = std::move(work)](History& history) {
          *result = work(history);
          return Result<void>{};
        },
        [result, done = std::move(done)](const Result<void>& ran) {
          done(ran ? std::move(*result) : ran.error());
        });
  }

private:
  void count_usage(RoomId room, UsageRecord record, Handler<void> done) final;
  void read_rows(usage_rows::Range range, Handler<usage_rows::Rows> done) final;
  void erase_rows(usage_rows::Range range, Handler<void> done) final;
  std::shared_ptr<const Subscribers> subscribers();

  std::size_t turns_kept_;
  std::mutex subscribers_mutex_;
  std::shared_ptr<const Subscribers> subscribers_ = std::make_shared<const Subscribers>();
};

} // namespace roomhost::sql
