#pragma once

#include <roomhost/storage/etcd/layout.hpp>
#include <roomhost/storage/etcd/leased_keys.hpp>
#include <roomhost/transport/lease.hpp>

#include <atomic>

namespace roomhost::etcd {

/// A node's lease, and what it holds under it.
///
/// etcd counts a lease from when a renewal reached it, so counting from when that renewal was sent
/// errs on the safe side. From then on, as shares of the lease:
///
///     0 ───────────── 0.7 ───────────────── 0.85 ─────────────────────── 1
///        serving       lost: rooms retire    deadline: guards kill       others may take over
class Session final : public Lease {
public:
  struct Listener {
    /// Called once for each lease, unless it was left.
    std::function<void(const Error&)> on_lost;
    /// How many nodes each renewal saw.
    std::function<void(std::size_t)> on_renewed;
  };

  Session(Client& client, Mirror& mirror, Listener listener);

  /// Gives up the last lease and takes a new one. Nothing of the last one's rooms may be left.
  void join(Member self, std::chrono::seconds lease, const std::string& format, Handler<void> done);
  void announce_leaving();
  /// With `revoke`, all that is held is free at once, so nothing of any room may be left.
  void leave(bool revoke, std::function<void()> done);

  /// Its lease is zero unless it has joined.
  const Member& self() const { return self_; }
  /// Whether that lease is the node's, with enough of it left. Once false, it stays so.
  bool serves(LeaseId lease) const;
  /// Fails when it does not serve, or has not been renewed for some seconds.
  Result<void> health() const;
  /// etcd has ended the lease before its time.
  void revoked();

  /// Yields whether the room was free, once the mirror shows its owner and all earlier changes.
  void own(const RoomId& room, Handler<bool> done);
  void disown(const RoomId& room, std::function<void()> done);
  /// The revision that fences this node's writes to the room. Zero: it may not write.
  Revision owned_since(const RoomId& room) const;
  void notice(const Entry& entry) { keys_.notice(entry); }

  Clock::time_point deadline() const override { return deadline_; }
  std::shared_ptr<void> follow(std::function<void()> moved) override;
  void claim(const std::filesystem::path& workspace, std::function<void(Error)> on_lost,
             Handler<Release> done) override;

private:
  void enrol(Member self, const std::string& format, Clock::time_point asked, Handler<void> done);
  void renew();
  void confirm(LeaseId lease, Clock::time_point sent, std::uint64_t term);
  void renewal_failed(LeaseId lease, Error cause);
  void extend(Clock::time_point sent);
  void move_deadline(Clock::time_point deadline);
  void lose(const Error& cause);
  void stop_renewing();
  void release_claim(const std::string& key, std::function<void()> done);
  Millis renewal_period() const;

  Client& client_;
  Mirror& mirror_;
  Listener listener_;
  LeasedKeys keys_;
  Member self_;
  /// The last lease, until etcd has been asked to revoke it.
  LeaseId spent_;
  Millis length_{};
  Clock::time_point renewed_;
  std::atomic<Clock::time_point> deadline_{};
  Error trouble_;
  Alarm renewal_;
  Alarm expiry_;
  std::vector<std::weak_ptr<std::function<void()>>> followers_;
  /// By key.
  std::map<std::string, std::function<void(Error)>> claimants_;
  /// Claims that their rooms no longer wait for. No room is disowned before they are gone, or its
  /// next owner would find its workspace busy.
  std::size_t overdue_releases_ = 0;
  std::vector<std::function<void()>> after_releases_;
};

} // namespace roomhost::etcd
