#include <roomhost/actors/runtime/asio_scheduler.hpp>

#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <caf/all.hpp>
#include <caf/detail/simple_actor_clock.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

#include <deque>
#include <mutex>
#include <vector>

namespace roomhost {
namespace {

/// I/O gets a turn after this many activations, of at most this many messages each.
constexpr int activations_per_turn = 64;
constexpr int messages_per_activation = 32;

/// Lets a handler that is still queued on the loop find that its owner has gone.
using Liveness = std::shared_ptr<const bool>;

/// CAF's table of timeouts, driven by one Asio timer. Any thread may call it, since an actor is
/// cleaned up by whoever drops its last handle. Removing an entry can do that, so the lock
/// recurses.
class AsioClock final : public caf::detail::simple_actor_clock {
  using Table = caf::detail::simple_actor_clock;

public:
  explicit AsioClock(boost::asio::io_context& loop) : timer_{loop} {}

  void set_ordinary_timeout(time_point due, caf::abstract_actor* actor, caf::atom_value type,
                            std::uint64_t id) override {
    change([&] { Table::set_ordinary_timeout(due, actor, type, id); });
  }
  void set_multi_timeout(time_point due, caf::abstract_actor* actor, caf::atom_value type,
                         std::uint64_t id) override {
    change([&] { Table::set_multi_timeout(due, actor, type, id); });
  }
  void set_request_timeout(time_point due, caf::abstract_actor* actor,
                           caf::message_id id) override {
    change([&] { Table::set_request_timeout(due, actor, id); });
  }
  void schedule_message(time_point due, caf::strong_actor_ptr to,
                        caf::mailbox_element_ptr message) override {
    change([&] { Table::schedule_message(due, std::move(to), std::move(message)); });
  }
  void schedule_message(time_point due, caf::group to, caf::strong_actor_ptr from,
                        caf::message message) override {
    change(
        [&] { Table::schedule_message(due, std::move(to), std::move(from), std::move(message)); });
  }
  void cancel_ordinary_timeout(caf::abstract_actor* actor, caf::atom_value type) override {
    change([&] { Table::cancel_ordinary_timeout(actor, type); });
  }
  void cancel_request_timeout(caf::abstract_actor* actor, caf::message_id id) override {
    change([&] { Table::cancel_request_timeout(actor, id); });
  }
  void cancel_timeouts(caf::abstract_actor* actor) override {
    change([&] { Table::cancel_timeouts(actor); });
  }
  void cancel_all() override {
    change([&] {
      actor_lookup_.clear();
      std::exchange(schedule_, {}); // Destroying the entries may come back to the table.
    });
  }

private:
  /// The timer only moves earlier, so a call that ends in time makes no system call for it. With
  /// nothing to wait for it stops, so that the loop can run out of work.
  template <class Change>
  void change(Change apply) {
    const std::lock_guard lock{mutex_};
    apply();
    if (schedule_.empty()) {
      if (std::exchange(armed_, time_point::max()) != time_point::max())
        timer_.cancel();
    } else if (schedule_.begin()->first < armed_) {
      arm(schedule_.begin()->first);
    }
  }

  void arm(time_point due) {
    armed_ = due;
    timer_.expires_at(due);
    timer_.async_wait([this, alive = std::weak_ptr{alive_}](boost::system::error_code cancelled) {
      if (cancelled || alive.expired())
        return;
      change([&] {
        trigger_expired_timeouts();
        armed_ = time_point::max();
      });
    });
  }

  std::recursive_mutex mutex_;
  boost::asio::steady_timer timer_;
  time_point armed_ = time_point::max();
  Liveness alive_ = std::make_shared<const bool>();
};

/// Ready actors wait in a queue that one posted handler drains, so a chain of hops needs no
/// `epoll_wait` in between. Only the loop's thread touches that queue, so a hop needs no lock
/// either.
class AsioCoordinator final : public caf::scheduler::abstract_coordinator {
public:
  AsioCoordinator(caf::actor_system& system, boost::asio::io_context& loop)
      : abstract_coordinator{system}, loop_{loop}, clock_{loop}, unit_{&system} {}

  void enqueue(caf::resumable* job) override {
    if (!loop_.get_executor().running_in_this_thread())
      return enqueue_from_outside(job);
    ready_.push_back(job);
    if (!std::exchange(posted_, true))
      post([this] { drain(); });
  }

  AsioClock& clock() noexcept override { return clock_; }

private:
  /// Actors keep a pointer to their last execution unit, so it lives as long as the system.
  struct Unit final : caf::execution_unit {
    using caf::execution_unit::execution_unit;
    void exec_later(caf::resumable* job) override { system().scheduler().enqueue(job); }
  };

  template <class Step>
  void post(Step step) {
    boost::asio::post(loop_, [step, alive = std::weak_ptr{alive_}] {
      if (!alive.expired())
        step();
    });
  }

  void enqueue_from_outside(caf::resumable* job) {
    const std::lock_guard lock{mutex_};
    from_outside_.push_back(job);
    if (from_outside_.size() > 1)
      return;
    post([this] {
      take_from_outside();
      if (!std::exchange(posted_, true))
        drain();
    });
  }

  void take_from_outside() {
    const std::lock_guard lock{mutex_};
    ready_.insert(ready_.end(), from_outside_.begin(), from_outside_.end());
    from_outside_.clear();
  }

  void drain() {
    for (int done = 0; done < activations_per_turn && run_one();)
      ++done;
    posted_ = !ready_.empty();
    if (posted_)
      post([this] { drain(); });
  }

  bool run_one() {
    if (ready_.empty())
      return false;
    auto* job = ready_.front();
    ready_.pop_front();
    if (job->resume(&unit_, messages_per_activation) == caf::resumable::resume_later)
      enqueue(job); // The queue keeps its reference.
    else
      intrusive_ptr_release(job);
    return true;
  }

  /// Called by the system's destructor, while nothing runs the loop.
  void stop() override {
    do {
      clock_.cancel_all();
      take_from_outside();
    } while (run_one());
    stop_actors();
  }

  boost::asio::io_context& loop_;
  AsioClock clock_;
  Unit unit_;
  std::deque<caf::resumable*> ready_;
  bool posted_ = false;
  std::mutex mutex_;
  /// Made ready by other threads.
  std::vector<caf::resumable*> from_outside_;
  Liveness alive_ = std::make_shared<const bool>();
};

} // namespace

void use_asio_scheduler(caf::actor_system_config& config, boost::asio::io_context& loop) {
  config.module_factories.emplace_back([&loop](caf::actor_system& system) {
    return new AsioCoordinator{system, loop};
  });
}

} // namespace roomhost
