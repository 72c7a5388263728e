#pragma once

#include <roomhost/storage/etcd/wire.hpp>
#include <roomhost/transport/alarm.hpp>
#include <roomhost/transport/http/fetch.hpp>

#include <list>

namespace roomhost::etcd {

struct Settings {
  std::vector<HttpUrl> endpoints;
  ClientTls tls;
  /// Empty: no authentication.
  std::string user;
  std::string password;
};

/// How hard a request is tried.
struct Effort {
  /// For the first attempt. Each later one gets twice as long.
  Millis attempt{1000};
  Millis total{3000};
  /// If set, the request is tried for as long as this says yes, in place of `total`.
  std::function<bool()> wanted;
};

/// Talks to whichever member of etcd answers, on the loop. A request that got no answer is sent
/// again, so it must be safe to repeat, and one that fails with `unavailable` may yet take effect.
/// Refused credentials are `invalid_config`.
class Client {
public:
  Client(boost::asio::io_context& loop, Settings settings);
  ~Client();

  boost::asio::io_context& loop() const { return loop_; }

  /// `path` follows `/v3/`.
  void call(std::string path, std::string body, Handler<Json> done, Effort effort = {});
  void commit(const Transaction& transaction, Handler<Outcome> done, Effort effort = {});

  /// Opens a watch on the member in use, with the credentials of the last call. It gives each
  /// `result`, and `on_end` when it breaks.
  [[nodiscard]] Fetch watch(std::string request, std::function<void(JsonView)> on_result,
                            std::function<void()> on_end);

  std::size_t member() const { return member_; }
  /// Goes on to the next member, if that one is still in use.
  void distrust(std::size_t member);

  /// Drops every request, now and later, with no answer.
  void stop();

private:
  struct Call;
  using CallAt = std::list<Call>::iterator;

  HttpRequest request_to(std::string_view path, std::string body) const;
  void attempt(CallAt call);
  void conclude(CallAt call, Result<HttpAnswer> answer);
  void retry(CallAt call, const std::string& cause);
  void finish(CallAt call, Result<Json> result);
  void sign_in(CallAt call);

  boost::asio::io_context& loop_;
  Settings settings_;
  Fetcher fetcher_;
  std::size_t member_ = 0;
  std::string token_;
  std::list<Call> calls_;
  std::vector<CallAt> awaiting_token_;
  bool stopped_ = false;
};

} // namespace roomhost::etcd
