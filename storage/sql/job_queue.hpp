#pragma once

#include <roomhost/storage/sql/connection.hpp>

#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost::sql {

/// Whether what a job deletes may linger in the write-ahead log.
enum class Residue { allowed, scrubbed };

/// A connection's thread. Jobs that wait together share one transaction, and so one sync; each
/// completes on the loop, in order, once that is on disk.
class JobQueue {
public:
  JobQueue(boost::asio::io_context& loop, std::unique_ptr<Connection> connection);
  /// Runs what is still queued.
  ~JobQueue();

  /// `work` may run again, even after a commit whose answer was lost.
  /// It returns an error only before it has changed anything.
  template <class T, class Work>
  void submit(Handler<T> done, Work work, Residue residue = Residue::allowed) {
    auto result = std::make_shared<Result<T>>();
    push({[result, work = std::move(work)](Connection& db) { *result = work(db); },
          [result](Error error) { *result = std::move(error); },
          [result, done = std::move(done)] { done(std::move(*result)); }, residue});
  }

private:
  struct Job {
    std::function<void(Connection&)> run;
    std::function<void(Error)> fail;
    std::function<void()> complete;
    Residue residue;
  };

  struct Fault {
    Error error;
    Failure::Kind kind = Failure::Kind::statement;
  };

  void push(Job job);
  std::vector<Job> take();
  void run(std::vector<Job> jobs);
  void settle(std::span<Job> jobs);
  std::optional<Fault> commit(std::span<Job> jobs);

  boost::asio::io_context& loop_;
  std::unique_ptr<Connection> connection_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Job> waiting_;
  bool closing_ = false;
  std::thread thread_;
};

} // namespace roomhost::sql
