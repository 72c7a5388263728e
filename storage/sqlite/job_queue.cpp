#include <roomhost/storage/sqlite/job_queue.hpp>

#include <roomhost/transport/blocked_signals.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <algorithm>

namespace roomhost::sqlite {

JobQueue::JobQueue(boost::asio::io_context& loop, std::unique_ptr<Database> database,
                   OpenFiles files)
    : loop_{loop}, database_{std::move(database)}, files_{std::move(files)} {
  const auto inherited = BlockedSignals::all();
  thread_ = std::thread{[this] {
    for (auto jobs = take(); !jobs.empty(); jobs = take())
      run(std::move(jobs));
  }};
}

JobQueue::~JobQueue() {
  {
    const std::lock_guard lock{mutex_};
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void JobQueue::push(Job job) {
  const std::lock_guard lock{mutex_};
  waiting_.push_back(std::move(job));
  loop_.get_executor().on_work_started();
  wake_.notify_one();
}

std::vector<JobQueue::Job> JobQueue::take() {
  std::unique_lock lock{mutex_};
  wake_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
  return std::exchange(waiting_, {});
}

void JobQueue::run(std::vector<Job> jobs) {
  // One job's failure is not its neighbours': a read still works on a full disk.
  if (!commit(jobs))
    for (auto& job : jobs)
      if (auto alone = commit({&job, 1}); !alone)
        job.fail(alone.error());
  if (std::any_of(jobs.begin(), jobs.end(),
                  [](const Job& job) { return job.residue == Residue::scrubbed; }))
    database_->try_execute("PRAGMA wal_checkpoint(TRUNCATE)");
  for (auto& job : jobs) {
    boost::asio::post(loop_, std::exchange(job.complete, nullptr));
    loop_.get_executor().on_work_finished();
  }
}

Result<void> JobQueue::commit(std::span<Job> jobs) {
  try {
    database_->execute("BEGIN");
    for (auto& job : jobs)
      job.run(*database_);
    auto lasting = database_->writing() ? files_.in_place() : Result<void>{};
    database_->execute(lasting ? "COMMIT" : "ROLLBACK");
    return lasting;
  } catch (const Failure& failure) {
    database_->try_execute("ROLLBACK");
    return Error{Errc::storage_failed, std::string{"the node's database: "} + failure.what(), true};
  } catch (const std::bad_alloc&) {
    database_->try_execute("ROLLBACK");
    return Error{Errc::storage_failed, "the node's database: out of memory", true};
  }
}

} // namespace roomhost::sqlite
