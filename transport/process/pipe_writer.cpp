#include <roomhost/transport/process/pipe_writer.hpp>

#include <roomhost/transport/blocked_signals.hpp>

#include <boost/asio/post.hpp>

#include <algorithm>
#include <array>

#include <sys/uio.h>

namespace roomhost {
namespace {

constexpr std::size_t most_gathered_bytes = 32 * kib;
constexpr std::size_t advisory_backlog_bytes = 256 * kib;

/// A room's limits bound its requests and results. Nothing but this bounds the rest, such as the
/// answers to a peer that asks without end and never reads.
constexpr std::size_t unmetered_backlog_bytes = 32 * mib;

std::size_t unmetered_size(const Outgoing& message) {
  return message.request || message.receipt ? 0 : sizeof message + message.text.size();
}

/// `writev`, with the SIGPIPE that it may raise taken back before anyone sees it.
ssize_t write_without_signal(int pipe, const iovec* parts, std::size_t count) {
  sigset_t sigpipe;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  const BlockedSignals blocked{sigpipe};
  const auto written = writev(pipe, parts, static_cast<int>(count));
  if (written < 0 && errno == EPIPE) {
    const timespec at_once{};
    sigtimedwait(&sigpipe, nullptr, &at_once);
    errno = EPIPE;
  }
  return written;
}

} // namespace

PipeWriter::PipeWriter(boost::asio::io_context& loop, std::optional<Millis> stall_timeout,
                       std::function<void(Fault)> on_fault)
    : loop_{loop}, pipe_{loop}, timer_{loop}, stall_timeout_{stall_timeout}, on_fault_{std::move(
                                                                                 on_fault)} {}

void PipeWriter::open(Descriptor pipe) {
  if (closed_)
    return;
  pipe_.assign(pipe.get());
  pipe.release();
  flush();
}

void PipeWriter::send(Outgoing&& message) {
  if (closed_ || finishing_)
    return;
  if (message.role == Outgoing::Role::advisory && queued_bytes_ > advisory_backlog_bytes)
    return;
  if (unmetered_bytes_ > unmetered_backlog_bytes)
    return fail(Fault::stalled);
  queued_bytes_ += message.text.size();
  unmetered_bytes_ += unmetered_size(message);
  queue_.push_back(std::move(message));
  flush_or_gather();
}

bool PipeWriter::take_back(RequestId request) {
  const auto found = std::find_if(std::next(queue_.begin(), offset_ > 0 ? 1 : 0), queue_.end(),
                                  [&](const auto& message) { return message.request == request; });
  if (!request || found == queue_.end())
    return false;
  remove(found);
  return true;
}

void PipeWriter::finish(std::optional<Millis> limit) {
  if (closed_ || std::exchange(finishing_, true))
    return;
  stall_timeout_.reset();
  if (limit) {
    timer_.expires_after(*limit);
    timer_.async_wait(lifetime_.while_alive([this] { close(); }));
  }
  flush();
}

void PipeWriter::close() {
  closed_ = true;
  boost::system::error_code ignored;
  pipe_.close(ignored);
  timer_.cancel();
  offset_ = queued_bytes_ = unmetered_bytes_ = 0;
  queue_.clear();
}

/// The first message of a turn of the loop leaves at once. Those that follow it share one write.
void PipeWriter::flush_or_gather() {
  if (!std::exchange(gathering_, true)) {
    const auto end_of_turn = lifetime_.while_alive([this] {
      gathering_ = false;
      flush();
    });
    boost::asio::post(loop_, [end_of_turn] { end_of_turn({}); });
  } else if (queued_bytes_ < most_gathered_bytes) {
    return;
  }
  flush();
}

void PipeWriter::flush() {
  if (waiting_ || !pipe_.is_open())
    return;
  while (!queue_.empty()) {
    const auto written = write_some();
    if (written < 0)
      return errno == EAGAIN ? wait_for_room() : fail(Fault::broken);
    advance(written);
  }
  if (finishing_)
    close();
}

ssize_t PipeWriter::write_some() {
  static char newline = '\n';
  std::array<iovec, 64> parts;
  std::size_t count = 0;
  auto skipped = offset_;
  for (auto& message : queue_) {
    parts[count++] = {message.text.data() + skipped, message.text.size() - skipped};
    parts[count++] = {&newline, 1};
    skipped = 0;
    if (count == parts.size())
      break;
  }
  return write_without_signal(pipe_.native_handle(), parts.data(), count);
}

void PipeWriter::advance(std::size_t written) {
  offset_ += written;
  while (!queue_.empty() && offset_ > queue_.front().text.size()) {
    offset_ -= queue_.front().text.size() + 1;
    remove(queue_.begin());
  }
}

void PipeWriter::remove(Queue::iterator message) {
  queued_bytes_ -= message->text.size();
  unmetered_bytes_ -= unmetered_size(*message);
  // A receipt runs someone else's code as it goes, so the queue must be whole by then.
  const auto receipt = std::move(message->receipt);
  queue_.erase(message);
}

void PipeWriter::wait_for_room() {
  waiting_ = true;
  pipe_.async_wait(boost::asio::posix::descriptor_base::wait_write, lifetime_.while_alive([this] {
    waiting_ = false;
    if (stall_timeout_)
      timer_.cancel();
    flush();
  }));
  if (!stall_timeout_)
    return;
  timer_.expires_after(*stall_timeout_);
  timer_.async_wait(lifetime_.while_alive([this] {
    // A timer that had already run out cannot be cancelled.
    if (waiting_ && !queue_.empty() && timer_.expiry() <= std::chrono::steady_clock::now())
      fail(Fault::stalled);
  }));
}

void PipeWriter::fail(Fault fault) {
  close();
  on_fault_(fault);
}

} // namespace roomhost
