#include <roomhost/storage/etcd/leased_keys.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/storage/etcd/layout.hpp>
#include <roomhost/transport/lease.hpp>

namespace roomhost::etcd {
namespace {

constexpr Backoff pauses_after_refusals{Millis{10}, Millis{1000}};

} // namespace

void LeasedKeys::reset(LeaseId lease) {
  lease_ = lease;
  for (auto& entry : std::exchange(keys_, {}))
    if (entry.second.dropped)
      defer(client_.loop(), std::move(entry.second.dropped));
}

void LeasedKeys::take(const std::string& key, std::string_view value, Handler<bool> done) {
  if (!lease_)
    return done(lease_lost());
  if (const auto known = keys_.find(key); known != keys_.end()) {
    if (known->second.phase != Key::Phase::dropping)
      return done(false);
    return done(Error{Errc::unavailable, "etcd is yet to confirm an earlier release", true});
  }
  keys_.emplace(key, Key{Key::Phase::taking});
  const auto conclude = [this, key, lease = lease_, done = std::move(done)](Result<Entry> holder) {
    if (lease != lease_)
      return done(lease_lost());
    if (!holder) {
      drop(key, nullptr);
      // Only the lease can be missing.
      return done(holder.error().code == Errc::not_found ? lease_lost() : holder.error());
    }
    if (holder->lease == lease)
      keys_.at(key) = {Key::Phase::held, holder->created};
    else
      keys_.erase(key);
    done(holder->lease == lease);
  };
  Transaction transaction;
  transaction.if_created(key, {}).put(key, value, lease_).put(layout::head, {}).get({key});
  client_.commit(transaction.else_get(key), [this, conclude](const Result<Outcome>& outcome) {
    if (!outcome)
      return conclude(outcome.error());
    const auto holder = outcome->one(0);
    mirror_.reach(holder.modified, [conclude, holder](const Result<void>& reached) {
      conclude(reached ? Result<Entry>{holder} : reached.error());
    });
  });
}

void LeasedKeys::drop(const std::string& key, std::function<void()> done) {
  const auto known = keys_.find(key);
  if (known == keys_.end()) {
    if (done)
      defer(client_.loop(), std::move(done));
    return;
  }
  known->second.phase = Key::Phase::dropping;
  known->second.dropped = std::move(done);
  erase(key);
}

/// With no revision to go by, the condition fails if the key is there, and the answer has one.
void LeasedKeys::erase(const std::string& key) {
  const auto created = keys_.at(key).created;
  const auto still_ours = [this, lease = lease_] { return lease == lease_; };
  const auto erased = [this, key, created, still_ours](const Result<Outcome>& outcome) {
    if (!still_ours())
      return;
    if (!outcome)
      return erase_later(key);
    auto& known = keys_.at(key);
    if (outcome->one(0).lease == lease_)
      known.created = std::max(known.created, outcome->one(0).created);
    const auto seen = outcome->succeeded && created ? outcome->revision : Revision{};
    mirror_.reach(seen, [this, key, created, still_ours](const Result<void>&) {
      if (!still_ours())
        return;
      if (keys_.at(key).created != created)
        return erase(key);
      if (const auto dropped = keys_.extract(key).mapped().dropped)
        dropped();
    });
  };
  Transaction transaction;
  transaction.if_created(key, created).else_get(key);
  if (created)
    transaction.erase({key});
  // A full etcd deletes, but refuses any put. Mirrors cope without this one, as when a lease ends.
  if (created && keys_.at(key).refusals == 0)
    transaction.put(layout::head, {});
  client_.commit(transaction, erased, {.wanted = still_ours});
}

void LeasedKeys::erase_later(const std::string& key) {
  auto& known = keys_.at(key);
  if (!known.pause)
    known.pause = std::make_unique<Alarm>(client_.loop());
  known.pause->set(pauses_after_refusals.after(++known.refusals), [this, key] { erase(key); });
}

Revision LeasedKeys::held_since(const std::string& key) const {
  const auto known = keys_.find(key);
  return known != keys_.end() && known->second.phase == Key::Phase::held ? known->second.created
                                                                         : Revision{};
}

void LeasedKeys::notice(const Entry& entry) {
  if (!lease_ || entry.lease != lease_)
    return;
  const auto [known, stray] = keys_.try_emplace(entry.key, Key{Key::Phase::dropping});
  if (known->second.phase == Key::Phase::dropping)
    known->second.created = std::max(known->second.created, entry.created);
  if (stray)
    erase(entry.key);
}

} // namespace roomhost::etcd
