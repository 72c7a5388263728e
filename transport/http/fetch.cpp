#include <roomhost/transport/http/fetch.hpp>

#include <roomhost/transport/alarm.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_client.hpp>

#include <boost/asio/co_spawn.hpp>

namespace roomhost {

class Fetch::Job {
public:
  Job(boost::asio::io_context& loop, std::shared_ptr<HttpClient> shared, FetchSink sink)
      : client{std::move(shared)}, task{loop, *client}, deadline{loop}, sink_{std::move(sink)} {}

  boost::asio::awaitable<Result<HttpAnswer>> run(HttpRequest request) {
    auto head = co_await task.exchange().send(std::move(request));
    if (!head)
      co_return head.error();
    HttpAnswer answer;
    answer.head = std::move(*head);
    const bool streams = !dropped && sink_.wants_stream && sink_.wants_stream(answer.head);
    if (streams)
      deadline.cancel();
    for (;;) {
      while (paused && !task.cancelled())
        co_await task.pause_until();
      const auto piece = co_await task.exchange().read();
      if (!piece)
        co_return piece.error();
      if (piece->empty() || dropped)
        co_return answer;
      if (streams)
        sink_.on_piece(*piece);
      else if (answer.body.append(*piece).size() > sink_.most_body_bytes)
        co_return too_large();
    }
  }

  void finish(Result<HttpAnswer> answer) {
    deadline.cancel();
    const auto sink = std::exchange(sink_, {});
    if (!answer && task.cancelled())
      answer = Error{Errc::timed_out, "did not answer in time"};
    if (!dropped)
      sink.done(std::move(answer));
  }

  std::shared_ptr<HttpClient> client;
  HttpTask task;
  Alarm deadline;
  bool paused = false;
  bool dropped = false;

private:
  Error too_large() const {
    return {Errc::limit_exceeded,
            "answered with over " + std::to_string(sink_.most_body_bytes) + " bytes"};
  }

  FetchSink sink_;
};

Fetch::~Fetch() {
  if (!job_)
    return;
  job_->dropped = true;
  job_->task.cancel();
}

void Fetch::limit(Millis time) {
  job_->deadline.set(time, [job = job_.get()] { job->task.cancel(); });
}

std::function<void()> Fetch::pause() {
  job_->paused = true;
  return [weak = std::weak_ptr{job_}] {
    if (const auto job = weak.lock()) {
      job->paused = false;
      job->task.wake();
    }
  };
}

bool Fetch::may_have_arrived() const {
  return job_ && job_->task.exchange().may_have_arrived();
}

Fetcher::Fetcher(boost::asio::io_context& loop, ClientTls tls) : loop_{loop} {
  const auto dialer = std::make_shared<Dialer>(loop);
  dialer->set_certificate(std::move(tls.certificate_file), std::move(tls.key_file));
  client_ = std::make_shared<HttpClient>(dialer, std::move(tls.ca_file));
}

Fetcher::~Fetcher() {
  client_->close_idle();
}

Fetch Fetcher::start(HttpRequest request, FetchSink sink) {
  Fetch fetch;
  fetch.job_ = std::make_shared<Fetch::Job>(loop_, client_, std::move(sink));
  boost::asio::co_spawn(
      loop_, fetch.job_->run(std::move(request)),
      [job = fetch.job_](const std::exception_ptr& thrown, Result<HttpAnswer> answer) {
        try {
          if (thrown)
            std::rethrow_exception(thrown);
        } catch (const std::bad_alloc&) {
          answer = Error{Errc::unavailable, "answered with more than there is memory for"};
        }
        job->finish(std::move(answer));
      });
  return fetch;
}

} // namespace roomhost
