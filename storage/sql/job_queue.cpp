#include <roomhost/storage/sql/job_queue.hpp>

#include <roomhost/transport/blocked_signals.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <algorithm>

namespace roomhost::sql {

JobQueue::JobQueue(boost::asio::io_context& loop, std::unique_ptr<Connection> connection)
    : loop_{loop}, connection_{std::move(connection)} {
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
  settle(jobs);
  if (std::any_of(jobs.begin(), jobs.end(),
                  [](const Job& job) { return job.residue == Residue::scrubbed; }))
    connection_->scrub();
  for (auto& job : jobs) {
    boost::asio::post(loop_, std::exchange(job.complete, nullptr));
    loop_.get_executor().on_work_finished();
  }
}

void JobQueue::settle(std::span<Job> jobs) {
  auto fault = commit(jobs);
  if (fault && fault->kind == Failure::Kind::connection_lost)
    fault = commit(jobs);
  if (!fault)
    return;
  // One job's failure is not its neighbours': a read still works on a full disk.
  const bool apart = jobs.size() > 1 && fault->kind == Failure::Kind::statement;
  for (auto& job : jobs)
    if (apart)
      settle({&job, 1});
    else
      job.fail(fault->error);
}

std::optional<JobQueue::Fault> JobQueue::commit(std::span<Job> jobs) {
  try {
    connection_->begin();
    for (auto& job : jobs)
      job.run(*connection_);
    const auto committed = connection_->commit();
    return committed ? std::nullopt : std::optional{Fault{committed.error()}};
  } catch (const Failure& failure) {
    connection_->roll_back();
    return Fault{connection_->error(failure.what()), failure.kind};
  } catch (const std::bad_alloc&) {
    connection_->roll_back();
    return Fault{connection_->error("out of memory")};
  }
}

} // namespace roomhost::sql
