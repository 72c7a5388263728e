#include <roomhost/storage/etcd/import.hpp>

#include <roomhost/storage/etcd/etcd_store.hpp>

#include <deque>

namespace roomhost::etcd {
namespace {

constexpr std::size_t turns_per_step = 50;
constexpr std::size_t usage_rows_per_step = 100;
constexpr std::size_t bytes_per_step = 256 << 10;

using Steps = std::deque<Transaction>;

/// `value` is what the room's key is to hold.
void take_steps(Client& client, const std::shared_ptr<Steps>& steps, const std::string& key,
                const std::string& value, const Handler<void>& done) {
  auto step = std::move(steps->front());
  steps->pop_front();
  client.commit(step.if_created(key, {}).else_get(key), [=, &client](const Result<Outcome>& taken) {
    if (!taken)
      done(taken.error());
    else if (!taken->succeeded && taken->one(0).value != value)
      done(Error{Errc::storage_failed, "the cluster has another room with this id"});
    else if (!taken->succeeded || steps->empty())
      done({});
    else
      take_steps(client, steps, key, value, done);
  });
}

} // namespace

void find_room(Client& client, const RoomId& room, Handler<std::optional<StoredRoom>> done) {
  const auto found = [done = std::move(done)](const Result<Outcome>& read) {
    if (!read)
      return done(read.error());
    const auto& entry = read->one(0);
    done(entry.created ? std::optional{layout::room_in(entry)} : std::nullopt);
  };
  client.commit(Transaction{}.get({layout::rooms + room.value}), found);
}

void import_room(Client& client, const StoredRoom& room, const std::vector<StoredTurn>& turns,
                 Handler<void> done) {
  const auto steps = std::make_shared<Steps>();
  steps->emplace_back().erase(under(layout::history(room.id)));
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (auto turn : turns) {
    if (count++ % turns_per_step == 0 || bytes > bytes_per_step) {
      steps->emplace_back();
      bytes = 0;
    }
    turn.outcome = fit_for_etcd(turn.outcome);
    bytes += turn.outcome.text().size();
    steps->back().put(layout::turn(room.id, turn.turn), layout::encode(turn));
    if (!turn.idempotency.key.empty())
      steps->back().put(layout::turn_with_key(room.id, turn.idempotency.key),
                        std::to_string(turn.turn.value));
  }
  const auto key = layout::rooms + room.id.value;
  const auto value = layout::encode(room);
  auto& last = steps->emplace_back().put(key, value).put(layout::head, {});
  if (!turns.empty())
    last.put(layout::last_turn(room.id), std::to_string(turns.front().turn.value));
  take_steps(client, steps, key, value, done);
}

void import_usage(Client& client, usage_rows::Rows rows, Handler<void> done) {
  if (rows.empty())
    return done({});
  Transaction step;
  for (std::size_t count = 0, bytes = 0;
       !rows.empty() && count < usage_rows_per_step && bytes < bytes_per_step; ++count) {
    const auto row = rows.extract(rows.begin());
    step.put(layout::usage + row.key(), row.mapped());
    bytes += row.mapped().size();
  }
  client.commit(step, [&client, rows = std::move(rows),
                       done = std::move(done)](const Result<Outcome>& taken) mutable {
    if (taken)
      import_usage(client, std::move(rows), done);
    else
      done(taken.error());
  });
}

} // namespace roomhost::etcd
