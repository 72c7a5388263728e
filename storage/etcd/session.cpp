#include <roomhost/storage/etcd/session.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/storage/etcd/format.hpp>

#include <fmt/core.h>

namespace roomhost::etcd {
namespace {

constexpr int serving_percent = 70;
/// The rest is for the kill itself, and for clocks that run at different rates.
constexpr int deadline_percent = 85;
/// Longer than etcd usually takes to elect a leader.
constexpr Millis worrying_silence{3000};
constexpr Millis pause_after_failure{50};
/// A room that waited longer for etcd could count as stuck.
constexpr Millis release_timeout{900};

std::string naming(LeaseId lease) {
  return JsonObject{}.add("ID", std::to_string(lease.value)).take();
}

std::string key_of(const Member& member) {
  return fmt::format("{}{:x}", layout::nodes, member.lease.value);
}

} // namespace

Session::Session(Client& client, Mirror& mirror, Listener listener)
    : client_{client}, mirror_{mirror}, listener_{std::move(listener)}, keys_{client, mirror},
      trouble_{Errc::unavailable, "the node is yet to join"}, renewal_{client.loop()},
      expiry_{client.loop()} {}

// -- Joining and leaving --------------------------------------------------------------------------

void Session::join(Member self, std::chrono::seconds lease, const std::string& format,
                   Handler<void> done) {
  if (spent_)
    return client_.call("lease/revoke", naming(spent_), [=, this](const Result<Json>& revoked) {
      if (!revoked && revoked.error().code == Errc::unavailable)
        return done(trouble_ = revoked.error());
      spent_ = {};
      join(self, lease, format, done);
    });
  const auto granted = [this, self, format, asked = Clock::now(),
                        done](const Result<Json>& grant) mutable {
    if (!grant)
      return done(trouble_ = grant.error());
    spent_ = self.lease = LeaseId{read_number((*grant)["ID"])};
    // etcd grants no lease that is shorter than an election.
    length_ = std::chrono::seconds{read_number((*grant)["TTL"])};
    enrol(self, format, asked, done);
  };
  client_.call("lease/grant", JsonObject{}.add("TTL", lease.count()).take(), granted);
}

void Session::enrol(Member self, const std::string& format, Clock::time_point asked,
                    Handler<void> done) {
  const Handler<void> begin = [this, self, asked, done](const Result<void>& seen) {
    if (!seen || Clock::now() >= asked + length_ / 2)
      return done(trouble_ = {Errc::unavailable,
                              seen ? "etcd is too slow for the lease" : seen.error().detail, true});
    self_ = self;
    keys_.reset(self.lease);
    extend(asked);
    done({});
  };
  Transaction transaction;
  transaction.put(key_of(self), layout::encode(self), self.lease).put(layout::head, {});
  // The format cannot change while a node is there, but may have since it was checked.
  transaction.get({layout::format_key});
  client_.commit(transaction, [this, format, begin, done](const Result<Outcome>& outcome) {
    const auto agreed = outcome ? judge_format(outcome->one(0).value, format) : outcome.error();
    if (agreed)
      mirror_.reach(outcome->revision, begin);
    else if (agreed.error().code == Errc::not_found)
      begin(agreed.error());
    else
      done(trouble_ = agreed.error());
  });
}

void Session::announce_leaving() {
  if (!self_.lease)
    return;
  self_.leaving = true;
  Transaction transaction;
  transaction.put(key_of(self_), layout::encode(self_), self_.lease).put(layout::head, {});
  // If it fails, the others find out when they are turned away.
  client_.commit(transaction, [](const Result<Outcome>&) {});
}

void Session::leave(bool revoke, std::function<void()> done) {
  stop_renewing();
  if (!revoke || !spent_)
    return done();
  client_.call("lease/revoke", naming(spent_),
               [done = std::move(done)](const Result<Json>&) { done(); });
}

void Session::stop_renewing() {
  self_.lease = {};
  keys_.reset({});
  renewal_.cancel();
  expiry_.cancel();
}

// -- Renewing -------------------------------------------------------------------------------------

Millis Session::renewal_period() const {
  return std::min(length_ / 5, Millis{1000});
}

bool Session::serves(LeaseId lease) const {
  return lease && lease == self_.lease && Clock::now() < renewed_ + length_ * serving_percent / 100;
}

Result<void> Session::health() const {
  if (serves(self_.lease) && Clock::now() < renewed_ + worrying_silence)
    return {};
  return Error{Errc::unavailable, "the node is out of touch with its cluster: " + trouble_.detail,
               true};
}

void Session::renew() {
  const auto lease = self_.lease;
  if (!serves(lease))
    return lose(trouble_);
  const auto renewed = [this, lease, sent = Clock::now()](const Result<Json>& answer) {
    if (!answer)
      return renewal_failed(lease, answer.error());
    const auto result = (*answer)["result"];
    if (read_number(result["TTL"]) != 0)
      confirm(lease, sent, read_number(result["header"]["raft_term"]));
    else if (lease == self_.lease)
      revoked();
  };
  client_.call("lease/keepalive", naming(lease), renewed, {renewal_period(), renewal_period() * 3});
}

/// A leader renews on its own word, even one that has been deposed and does not know it. A read
/// needs a majority, so one that succeeds later in the same term proves that the renewal counted.
void Session::confirm(LeaseId lease, Clock::time_point sent, std::uint64_t term) {
  auto nodes = under(layout::nodes);
  nodes.keys_only = true;
  const auto read = [this, lease, sent, term](const Result<Outcome>& outcome) {
    if (!outcome)
      return renewal_failed(lease, outcome.error());
    if (outcome->term != term || !serves(lease))
      return renewal_failed(lease, {Errc::unavailable, "etcd renewed the lease too late"});
    if (!outcome->one(0).created)
      return revoked();
    extend(sent);
    // A watch can go silent with no error. Waiting for it makes the mirror notice.
    mirror_.reach(outcome->one(1).modified, [](const Result<void>&) {});
    listener_.on_renewed(outcome->all(2).size());
  };
  client_.commit(Transaction{}.get({key_of(self_)}).get({layout::head}).get(nodes), read,
                 {renewal_period(), renewal_period() * 3});
}

void Session::renewal_failed(LeaseId lease, Error cause) {
  if (lease != self_.lease)
    return;
  trouble_ = std::move(cause);
  renewal_.set(pause_after_failure, [this] { renew(); });
}

void Session::extend(Clock::time_point sent) {
  renewed_ = sent;
  trouble_ = {Errc::unavailable, "its lease was not renewed in time"};
  const auto now = Clock::now();
  renewal_.set(sent + renewal_period() - now, [this] { renew(); });
  expiry_.set(sent + length_ * serving_percent / 100 - now, [this] { lose(trouble_); });
  move_deadline(sent + length_ * deadline_percent / 100);
}

void Session::revoked() {
  move_deadline(std::min(deadline(), Clock::now()));
  lose(trouble_ = {Errc::unavailable, "etcd has ended its lease"});
}

void Session::lose(const Error& cause) {
  if (!self_.lease)
    return;
  stop_renewing();
  listener_.on_lost(cause);
  for (const auto& claimant : std::exchange(claimants_, {}))
    if (claimant.second)
      claimant.second(lease_lost());
}

void Session::move_deadline(Clock::time_point deadline) {
  deadline_ = deadline;
  std::erase_if(followers_, [](const auto& follower) { return follower.expired(); });
  for (const auto& follower : followers_)
    if (const auto moved = follower.lock())
      (*moved)();
}

std::shared_ptr<void> Session::follow(std::function<void()> moved) {
  auto kept = std::make_shared<std::function<void()>>(std::move(moved));
  followers_.push_back(kept);
  return kept;
}

// -- What is held ---------------------------------------------------------------------------------

void Session::own(const RoomId& room, Handler<bool> done) {
  keys_.take(layout::owners + room.value, {}, std::move(done));
}

void Session::disown(const RoomId& room, std::function<void()> done) {
  if (overdue_releases_ == 0)
    return keys_.drop(layout::owners + room.value, std::move(done));
  after_releases_.emplace_back([this, room, done = std::move(done)] { disown(room, done); });
}

Revision Session::owned_since(const RoomId& room) const {
  return serves(self_.lease) ? keys_.held_since(layout::owners + room.value) : Revision{};
}

void Session::claim(const std::filesystem::path& workspace, std::function<void(Error)> on_lost,
                    Handler<Release> done) {
  const auto key = layout::claims + sha256_hex(workspace.native());
  const Release release = [this, key, lease = self_.lease](std::function<void()> released) {
    if (lease != self_.lease)
      return defer(client_.loop(), std::move(released));
    release_claim(key, std::move(released));
  };
  keys_.take(key, workspace.native(), [=, this](const Result<bool>& free) {
    if (!free)
      return done(free.error());
    if (!*free)
      return done(Error{Errc::workspace_busy,
                        fmt::format("the workspace {} is in use by another room of the cluster",
                                    printable(workspace.native())),
                        true});
    claimants_[key] = on_lost;
    done(release);
  });
}

void Session::release_claim(const std::string& key, std::function<void()> done) {
  claimants_.erase(key);
  const auto deadline = std::make_shared<Alarm>(client_.loop());
  deadline->set(release_timeout, [this, done] {
    ++overdue_releases_;
    done();
  });
  keys_.drop(key, [this, deadline, done = std::move(done)] {
    if (deadline->pending()) {
      deadline->cancel();
      done();
    } else if (--overdue_releases_ == 0) {
      for (const auto& waiting : std::exchange(after_releases_, {}))
        waiting();
    }
  });
}

} // namespace roomhost::etcd
