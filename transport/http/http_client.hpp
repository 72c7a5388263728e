#pragma once

#include <roomhost/transport/http/http_message.hpp>

#include <boost/asio/awaitable.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace roomhost {

class Dialer;
class HttpSocket;
class ResponseParser;

/// An HTTP/1.1 client: the kept-alive connections that its exchanges share. It is used only on the
/// dialer's loop, and outlives its exchanges.
class HttpClient {
public:
  /// With a `ca_file`, its certificates are trusted in place of the system's.
  explicit HttpClient(std::shared_ptr<Dialer> dialer, std::string ca_file = {});

  /// Closes the connections that no exchange is using, which would keep the loop running.
  void close_idle();

private:
  friend class HttpExchange;

  struct Idle {
    std::string origin;
    std::shared_ptr<HttpSocket> socket;
  };

  std::shared_ptr<HttpSocket> take_idle(const std::string& origin);
  void keep_idle(std::string origin, std::shared_ptr<HttpSocket> socket);

  std::shared_ptr<Dialer> dialer_;
  std::string ca_file_;
  std::vector<Idle> idle_;
};

/// Sends a request and reads its response, with no deadline of its own. It may then be used for
/// another. A response that is not read to its end costs its connection.
///
/// An error's detail is a clause with the server as its subject, such as "could not be reached at
/// http://host: connection refused". It shows no more of the URL than its origin.
class HttpExchange {
public:
  explicit HttpExchange(HttpClient& client);
  ~HttpExchange();

  /// Follows 307 and 308 within the origin. Nothing else is ever sent a second time.
  boost::asio::awaitable<Result<HttpResponseHead>> send(HttpRequest request);

  /// The next piece of the body, valid until the next call. Empty at its end.
  boost::asio::awaitable<Result<std::string_view>> read();

  /// The rest of the body. Fails with `limit_exceeded` as soon as it is over `limit`.
  boost::asio::awaitable<Result<std::string>> read_all(std::size_t limit);

  /// Whether the server may have acted on the last request.
  bool may_have_arrived() const { return may_have_arrived_; }

  /// Fails whatever is under way, and all that comes later.
  void abort();

private:
  boost::asio::awaitable<Result<HttpResponseHead>> ask(const HttpRequest& request);
  boost::asio::awaitable<Result<void>> connect(const HttpUrl& url);
  boost::asio::awaitable<Result<void>> advance();

  HttpClient& client_;
  std::shared_ptr<HttpSocket> socket_;
  std::unique_ptr<ResponseParser> response_;
  std::string origin_;
  bool may_have_arrived_ = false;
  bool written_ = false;
  bool aborted_ = false;
};

} // namespace roomhost
