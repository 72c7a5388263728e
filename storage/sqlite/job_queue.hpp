#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/storage/sqlite/database.hpp>
#include <roomhost/storage/sqlite/open_files.hpp>

#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost::sqlite {

/// Whether what a job deletes may linger in the write-ahead log.
enum class Residue { allowed, scrubbed };

/// The database's thread. Jobs that wait together share one transaction, and so one sync; each
/// completes on the loop, in order, once that is on disk.
class JobQueue {
public:
  JobQueue(boost::asio::io_context& loop, std::unique_ptr<Database> database, OpenFiles files);
  /// Runs what is still queued.
  ~JobQueue();

  const OpenFiles& files() const { return files_; }

  /// `work` may run twice. It returns an error only before it has changed anything.
  template <class T, class Work>
  void submit(Handler<T> done, Work work, Residue residue = Residue::allowed) {
    auto result = std::make_shared<Result<T>>();
    push({[result, work = std::move(work)](Database& database) { *result = work(database); },
          [result](Error error) { *result = std::move(error); },
          [result, done = std::move(done)] { done(std::move(*result)); }, residue});
  }

private:
  struct Job {
    std::function<void(Database&)> run;
    std::function<void(Error)> fail;
    std::function<void()> complete;
    Residue residue;
  };

  void push(Job job);
  std::vector<Job> take();
  void run(std::vector<Job> jobs);
  Result<void> commit(std::span<Job> jobs);

  boost::asio::io_context& loop_;
  std::unique_ptr<Database> database_;
  const OpenFiles files_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Job> waiting_;
  bool closing_ = false;
  std::thread thread_;
};

} // namespace roomhost::sqlite
