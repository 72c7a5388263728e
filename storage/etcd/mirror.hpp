#pragma once

#include <roomhost/storage/etcd/client.hpp>

#include <map>

namespace roomhost::etcd {

/// Follows the keys under `layout::live`. Between its calls to the listener, all that it has told
/// is what etcd held at one revision.
class Mirror {
public:
  struct Listener {
    /// Replaces all that was told before.
    std::function<void(const std::vector<Entry>&)> on_snapshot;
    std::function<void(const Entry&)> on_change;
  };

  Mirror(Client& client, Listener listener);

  /// Reads everything. From its first success on, the mirror mends itself.
  void start(Handler<void> done);
  void stop();

  /// Waits until the change at that revision has been told, or fails with `unavailable`.
  void reach(Revision revision, Handler<void> done);
  /// Waits until every change that any node has made so far has been told.
  void catch_up(Handler<void> done);
  /// Tries another member, because the watch seems to have gone silent.
  void reopen();

private:
  using Clock = std::chrono::steady_clock;

  struct Waiter {
    Clock::time_point since;
    Handler<void> done;
  };

  void load(std::shared_ptr<std::vector<Entry>> entries, Revision at, Handler<void> done);
  void watch();
  void take(JsonView result);
  void mend();
  void advance(Revision revision);
  void check_waiters();
  void read_head();

  Client& client_;
  Listener listener_;
  Revision revision_;
  Fetch watch_;
  std::size_t watched_member_ = 0;
  Clock::time_point watched_since_;
  unsigned failed_loads_ = 0;
  Alarm mending_;
  std::multimap<Revision, Waiter> waiters_;
  Alarm lag_check_;
  /// For the next read of the head: one that is under way may be older than they are.
  std::vector<Handler<void>> catching_up_;
  bool reading_head_ = false;
};

} // namespace roomhost::etcd
