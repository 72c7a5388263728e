#include <roomhost/node/service/stderr_sink.hpp>

#include <roomhost/messages/limits.hpp>
#include <roomhost/transport/blocked_signals.hpp>

#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>

#include <poll.h>
#include <unistd.h>

namespace roomhost::serve {
namespace {

constexpr std::size_t most_waiting_log_bytes = mib;
/// After a write. Waking the thread for each line would cost a busy node a fifth of its time.
constexpr Millis log_gathering_time{10};
constexpr Millis last_lines_timeout{2000};

void write_to_stderr(std::string_view text) {
  while (!text.empty()) {
    pollfd stream{STDERR_FILENO, POLLOUT, 0};
    if (const auto written = ::write(stream.fd, text.data(), text.size()); written >= 0)
      text.remove_prefix(written);
    else if (errno != EAGAIN || ::poll(&stream, 1, -1) < 0)
      return;
  }
}

} // namespace

/// The lines that wait. The writing thread shares it, since that may never return from a write.
class StderrSink::Backlog {
public:
  void add(std::string_view line) {
    const std::lock_guard lock{mutex_};
    if (lines_.size() > most_waiting_log_bytes)
      lines_.erase(0, lines_.find('\n', lines_.size() / 2) + 1);
    lines_.append(line).push_back('\n');
    if (std::exchange(writer_idle_, false))
      changed_.notify_all();
  }

  void write_until_closed() {
    std::unique_lock lock{mutex_};
    for (std::string batch; !closing_ || !lines_.empty(); batch.clear()) {
      writer_idle_ = lines_.empty();
      changed_.wait(lock, [this] { return closing_ || !lines_.empty(); });
      batch.swap(lines_);
      lock.unlock();
      write_to_stderr(batch);
      lock.lock();
      changed_.wait_for(lock, log_gathering_time, [this] { return closing_; });
    }
    closed_ = true;
    changed_.notify_all();
  }

  /// Whether all has been written.
  bool close() {
    std::unique_lock lock{mutex_};
    closing_ = true;
    changed_.notify_all();
    return changed_.wait_for(lock, last_lines_timeout, [this] { return closed_; });
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string lines_;
  bool writer_idle_ = false;
  bool closing_ = false;
  bool closed_ = false;
};

StderrSink::StderrSink() : backlog_{std::make_shared<Backlog>()} {
  const auto inherited = BlockedSignals::all();
  writer_ = std::thread{[backlog = backlog_] { backlog->write_until_closed(); }};
}

StderrSink::~StderrSink() {
  if (backlog_->close())
    writer_.join();
  else
    writer_.detach();
}

void StderrSink::add(std::string_view line) {
  backlog_->add(line);
}

} // namespace roomhost::serve
