#include <roomhost/node/tracing/exporter.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/node/service/log.hpp>
#include <roomhost/node/tracing/span_queue.hpp>
#include <roomhost/transport/blocked_signals.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_client.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>
#include <zlib.h>

#include <random>

namespace roomhost::tracing {

/// How one request went.
struct Attempt {
  /// Empty for a success. Otherwise a clause about the collector, with none of its own words: those
  /// may repeat a header.
  std::string failure;
  bool retryable = false;
  Millis retry_after{0};
  std::uint64_t rejected = 0;
};

namespace {

using boost::asio::awaitable;
using Clock = SpanQueue::Clock;

constexpr Millis flush_time{2000};
constexpr Backoff export_retries{Millis{1000}, Millis{8000}};
constexpr std::size_t most_response_bytes = 64 * kib;

std::string gzipped(std::string text) {
  constexpr int gzip_window_bits = MAX_WBITS + 16;
  constexpr int memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> ending{&stream, deflateEnd};
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  return packed;
}

Attempt refusal_in(const HttpResponseHead& head) {
  constexpr std::uint64_t most_seconds = 86'400;
  const auto seconds = whole_number(head.header("retry-after")).value_or(0);
  return {fmt::format("answered HTTP {}", head.status),
          head.status == 429 || (head.status >= 502 && head.status <= 504),
          std::chrono::seconds{std::min(seconds, most_seconds)}};
}

} // namespace

/// Sends one batch at a time. Any thread may call the public members but `run`.
class Exporter::Sender {
public:
  Sender(const Settings& settings, const Environment& environment, serve::Log& log)
      : collector_{settings.collector}, log_{log}, queue_{settings.encoding, settings.batching},
        dialer_{std::make_shared<Dialer>(loop_, ProxyRules{environment})} {
    dialer_->set_certificate(collector_.tls.certificate_file, collector_.tls.key_file);
  }

  void add(const Span& span) {
    if (queue_.add(span))
      post(loop_, [this] { pauses_.wake(); });
  }

  serve::SpanCounts counts() const { return queue_.counts(); }

  void stop() {
    post(loop_, [this] {
      stop_by_ = Clock::now() + flush_time;
      pauses_.wake();
      if (request_)
        request_->cancel_within(flush_time);
    });
  }

  /// Until it has stopped.
  void run() {
    co_spawn(loop_, send_all(), [this](const std::exception_ptr&) { loop_.stop(); });
    loop_.run();
  }

private:
  awaitable<void> send_all() {
    for (auto due = queue_.next_due(); due || !stop_by_; due = queue_.next_due()) {
      if (!stop_by_ && (!due || *due > Clock::now())) {
        co_await pauses_.pause_until(due.value_or(Clock::time_point::max()));
        continue;
      }
      const auto batch = queue_.take();
      Attempt last;
      try {
        last = co_await send(batch);
      } catch (const std::bad_alloc&) {
        last.failure = "could not be sent spans, for lack of memory";
        request_.reset();
      }
      conclude(batch, last);
    }
    client_.close_idle();
  }

  /// A stop leaves time for one more attempt.
  awaitable<Attempt> send(const SpanQueue::Batch& batch) {
    const auto deadline = Clock::now() + collector_.export_timeout;
    for (unsigned failures = 1;; ++failures) {
      auto attempt = co_await post_once(batch, std::min(deadline, stop_by_.value_or(deadline)));
      if (!attempt.retryable || stop_by_)
        co_return attempt;
      note_trouble(attempt.failure);
      const auto again = Clock::now() + std::max(attempt.retry_after, backoff(failures));
      if (again >= deadline)
        co_return attempt;
      while (!stop_by_ && Clock::now() < again)
        co_await pauses_.pause_until(again);
    }
  }

  awaitable<Attempt> post_once(const SpanQueue::Batch& batch, Clock::time_point deadline) {
    Attempt attempt;
    auto& task = request_.emplace(loop_, client_);
    task.cancel_within(
        std::min(collector_.request_timeout, std::chrono::ceil<Millis>(deadline - Clock::now())));
    auto request = request_for(batch);
    const auto head = co_await task.exchange().send(std::move(request));
    if (!head) {
      attempt = {task.cancelled() ? "did not answer in time" : head.error().detail, true};
    } else if (!head->ok()) {
      attempt = refusal_in(*head);
    } else {
      const auto body = co_await task.exchange().read_all(most_response_bytes);
      attempt.rejected = body ? queue_.encoder().rejected_in(*body) : 0;
    }
    request_.reset();
    co_return attempt;
  }

  HttpRequest request_for(const SpanQueue::Batch& batch) const {
    const auto& encoder = queue_.encoder();
    HttpRequest request{"POST", collector_.url, collector_.headers, encoder.request(batch.spans)};
    request.set("Content-Type", std::string{encoder.content_type()});
    if (collector_.gzip) {
      request.set("Content-Encoding", "gzip");
      request.body = gzipped(std::move(request.body));
    }
    return request;
  }

  /// With jitter, so that the nodes of a cluster do not all come back at once.
  Millis backoff(unsigned failures) {
    const auto longest = export_retries.after(failures).count();
    return Millis{std::uniform_int_distribution{longest / 2, longest}(jitter_)};
  }

  void conclude(const SpanQueue::Batch& batch, const Attempt& last) {
    const auto lost = last.failure.empty() ? std::min(last.rejected, batch.count) : batch.count;
    queue_.count_outcome(batch.count - lost, lost);
    if (lost > 0)
      note_trouble(last.failure.empty() ? "rejected some spans" : last.failure);
    else if (std::exchange(troubled_, false))
      log_.note(serve::LogLevel::info, "the trace collector takes spans again");
    // The rest would fare no better.
    while (stop_by_ && !last.failure.empty() && queue_.next_due())
      queue_.count_outcome(0, queue_.take().count);
  }

  /// Once for each spell of it.
  void note_trouble(const std::string& clause) {
    if (!std::exchange(troubled_, true))
      log_.note(serve::LogLevel::warn, "the trace collector " + clause);
  }

  Collector collector_;
  serve::Log& log_;
  SpanQueue queue_;
  boost::asio::io_context loop_{1};
  std::shared_ptr<Dialer> dialer_;
  HttpClient client_{dialer_, collector_.tls.ca_file};
  CancelScope pauses_{loop_};
  std::optional<HttpTask> request_;
  std::optional<Clock::time_point> stop_by_;
  std::minstd_rand jitter_{std::random_device{}()};
  bool troubled_ = false;
};

std::unique_ptr<Exporter> Exporter::from(const Environment& environment, serve::Log& log) {
  std::vector<std::string> warnings;
  auto settings = read_settings(environment, warnings);
  for (const auto& warning : warnings)
    log.note(serve::LogLevel::warn, warning);
  if (!settings)
    return nullptr;
  log.note(serve::LogLevel::info,
           fmt::format("exporting traces to {}{}", settings->collector.url.origin(),
                       settings->tracer.captures_content ? ", with content" : ""));
  return std::make_unique<Exporter>(std::move(*settings), environment, log);
}

Exporter::Exporter(Settings settings, const Environment& environment, serve::Log& log) {
  auto sender = std::make_shared<Sender>(settings, environment, log);
  sender_ = sender;
  settings.tracer.sink = [weak = sender_](const Span& span) {
    if (const auto alive = weak.lock())
      alive->add(span);
  };
  tracer_ = std::make_shared<const Tracer>(std::move(settings.tracer));
  std::packaged_task job{
      [sender = std::move(sender)]() mutable { std::exchange(sender, nullptr)->run(); }};
  ended_ = job.get_future();
  const auto inherited = BlockedSignals::all();
  thread_ = std::thread{std::move(job)};
}

Exporter::~Exporter() {
  if (const auto sender = sender_.lock())
    sender->stop();
  // The sender's own end waits for the lookup of a name, which nothing can cancel.
  if (ended_.wait_for(2 * flush_time) == std::future_status::ready)
    thread_.join();
  else
    thread_.detach();
}

serve::SpanCounts Exporter::counts() const {
  const auto sender = sender_.lock();
  return sender ? sender->counts() : serve::SpanCounts{};
}

} // namespace roomhost::tracing
