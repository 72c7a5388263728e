#include <roomhost/transport/http/http_resolution.hpp>

#include <roomhost/config/resolver_answer.hpp>
#include <roomhost/messages/resolve_request.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_client.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

/// The loop's side of one question.
class HttpResolution : public std::enable_shared_from_this<HttpResolution> {
public:
  HttpResolution(const std::shared_ptr<Dialer>& dialer, HttpResolver resolver, std::string question,
                 Handler<ResolvedServers> done)
      : resolver_{std::move(resolver)}, question_{std::move(question)}, done_{std::move(done)},
        client_{dialer, resolver_.ca_file}, task_{dialer->loop(), client_} {}

  void start(boost::asio::io_context& loop) {
    boost::asio::co_spawn(
        loop, fetch(),
        [self = shared_from_this()](const std::exception_ptr& thrown, Result<std::string> body) {
          if (thrown)
            std::rethrow_exception(thrown);
          self->finish(body);
        });
  }

  /// Closes every socket, at once.
  void stop() {
    done_ = nullptr;
    task_.cancel();
    client_.close_idle();
  }

private:
  boost::asio::awaitable<Result<std::string>> fetch() {
    auto url = HttpUrl::parse(resolver_.url);
    if (!url)
      co_return url.error();
    HttpRequest request{"POST", std::move(*url), resolver_.headers, question_};
    request.set("Content-Type", "application/json");
    request.set("Accept", "application/json");
    const auto head = co_await task_.exchange().send(std::move(request));
    if (!head)
      co_return head.error();
    if (head->ok())
      co_return co_await task_.exchange().read_all(max_resolver_answer_bytes);
    // A resolver's body may hold credentials that nothing here knows how to mask.
    Error refused{Errc::resolver_failed, fmt::format("answered HTTP {}", head->status)};
    co_return refused;
  }

  void finish(const Result<std::string>& body) {
    const auto done = std::exchange(done_, nullptr);
    stop();
    if (done && body)
      done(parse_resolver_answer(*body));
    else if (done)
      done(Error{Errc::resolver_failed, "the resolver " + body.error().detail,
                 body.error().retryable});
  }

  HttpResolver resolver_;
  std::string question_;
  Handler<ResolvedServers> done_;
  HttpClient client_;
  HttpTask task_;
};

class HttpResolutionHandle final : public Resource {
public:
  HttpResolutionHandle(boost::asio::io_context& loop, std::shared_ptr<HttpResolution> resolution)
      : loop_{loop}, resolution_{std::move(resolution)} {
    boost::asio::post(loop_, [&loop, resolution = resolution_] { resolution->start(loop); });
  }

  ~HttpResolutionHandle() override {
    boost::asio::post(loop_, [resolution = std::move(resolution_)] { resolution->stop(); });
  }

  void close(Millis, Handler<void> done) override {
    boost::asio::post(loop_, [resolution = resolution_, done = std::move(done)] {
      resolution->stop();
      done({});
    });
  }

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<HttpResolution> resolution_;
};

} // namespace

std::shared_ptr<Resource> ask_http_resolver(const std::shared_ptr<Dialer>& dialer,
                                            HttpResolver resolver, const ResolveRequest& request,
                                            Handler<ResolvedServers> done) {
  return std::make_shared<HttpResolutionHandle>(
      dialer->loop(),
      std::make_shared<HttpResolution>(dialer, std::move(resolver), resolve_request_json(request),
                                       std::move(done)));
}

} // namespace roomhost
