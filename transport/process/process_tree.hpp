#pragma once

#include <roomhost/transport/blocking_pool.hpp>
#include <roomhost/transport/lease.hpp>
#include <roomhost/transport/process/process_end.hpp>
#include <roomhost/transport/process/spawn.hpp>
#include <roomhost/transport/sandbox/forwarder.hpp>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include <list>

namespace roomhost {

/// What all of a world's launches share.
struct Launcher {
  Launcher(boost::asio::io_context& loop, HostContext host_context,
           std::shared_ptr<Lease> lease = nullptr)
      : host_context{std::move(host_context)}, lease{std::move(lease)}, pool{loop} {}

  const HostContext host_context;
  const std::shared_ptr<Lease> lease;
  BlockingPool pool;
  /// Only for the loop.
  TreeId last_tree;
};

/// The times of one attempt to close, counted from its start.
struct ClosePlan {
  Millis terminate;
  Millis kill;
  Millis give_up;
};

/// roomhost's side of one guard. It lives on the loop, and keeps itself until the guard is reaped.
class ProcessTree : public std::enable_shared_from_this<ProcessTree> {
public:
  class Observer {
  public:
    /// Not called if there could be no guard.
    virtual void on_started(ChildPipes pipes) = 0;
    /// Called once. What the program started may live on.
    virtual void on_ended(ProcessEnd end) = 0;
    /// The last call, and before any close is answered.
    virtual void on_gone() = 0;

  protected:
    ~Observer() = default;
  };

  ProcessTree(boost::asio::io_context& loop, Observer& observer)
      : control_{loop}, pidfd_{loop}, observer_{&observer} {}

  void start(const std::shared_ptr<Launcher>& launcher, ProcessSpec process,
             LaunchContext launch_context, const Secrets& secrets);
  void close(ClosePlan plan, Handler<void> done);
  /// Kills the tree, and tells the observer nothing more.
  void abandon();
  /// Whether its lease has run out, which the guard may be yet to notice.
  bool lapsed() const { return !check_lease(lease_.get()); }

private:
  /// A guard, and the commands that make it launch the program.
  struct Prepared {
    SpawnedGuard guard;
    std::string commands;
  };

  /// What the thread that spawns needs to know of the functions that were taken from the context.
  struct Extras {
    bool forwards = false;
    bool measured = false;
  };

  static Result<Prepared> prepare(const HostContext& host_context, ProcessSpec process,
                                  LaunchContext launch_context, Extras extras);
  void adopt(Prepared prepared);
  void pass_lease_on();
  void send_commands();
  void read_report();
  void take_report();
  void reap();
  void fail_to_start(const Error& error);
  void end(ProcessEnd end);
  void settle(Result<void> outcome);

  boost::asio::local::stream_protocol::socket control_;
  boost::asio::posix::stream_descriptor pidfd_;
  /// Null once abandoned.
  Observer* observer_;
  ProcessLabel label_;
  std::shared_ptr<Lease> lease_;
  std::shared_ptr<void> renewals_;
  /// Null if no port is forwarded.
  std::shared_ptr<Forwarder> forwarder_;
  std::function<void(TreeUse)> on_measured_;
  TreeUse use_;
  std::string unsent_;
  guard::Report report_{};
  /// The deadline of each close that waits.
  std::list<boost::asio::steady_timer> attempts_;
  /// The answer to every close, once the guard is gone.
  std::optional<Result<void>> outcome_;
  bool sending_ = false;
  bool ended_ = false;
  bool seen_empty_ = false;
};

} // namespace roomhost
