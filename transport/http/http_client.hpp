#pragma once

#include <roomhost/transport/http/cancel_scope.hpp>
#include <roomhost/transport/http/http_message.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace roomhost {

class Authorizer;
class ContentDecoder;
class Dialer;
class HttpSocket;
class ResponseParser;
struct AddressPolicy;

/// An HTTP/1.1 client: the kept-alive connections that its exchanges share. It is used only on the
/// dialer's loop, and outlives its exchanges.
class HttpClient {
public:
  /// With a `ca_file`, its certificates are trusted in place of the system's.
  explicit HttpClient(std::shared_ptr<Dialer> dialer, std::string ca_file = {});

  /// From now on, each request gets its `Authorization` from `authorizer`.
  void authorize_with(std::shared_ptr<Authorizer> authorizer) {
    authorizer_ = std::move(authorizer);
  }
  /// May be null.
  const Authorizer* authorizer() const { return authorizer_.get(); }

  /// From now on, only what `address_policy` admits is dialled. Origins other than its own may have
  /// a certificate from the system's authorities too.
  void confine_to(std::shared_ptr<const AddressPolicy> address_policy);

  /// Closes the connections that no exchange is using, which would keep the loop running.
  void close_idle();

private:
  friend class HttpExchange;

  struct Idle {
    std::string origin;
    std::shared_ptr<HttpSocket> socket;
  };

  std::shared_ptr<HttpSocket> take_idle(const std::string& origin);
  void keep_idle(std::string origin, std::shared_ptr<HttpSocket> socket, Millis lifetime);

  std::shared_ptr<Dialer> dialer_;
  std::string ca_file_;
  std::shared_ptr<Authorizer> authorizer_;
  std::shared_ptr<const AddressPolicy> address_policy_;
  std::vector<Idle> idle_;
};

/// Sends a request and reads its response, with no deadline of its own. It may then be used for
/// another. A response that is not read to its end costs its connection.
///
/// An error's detail is a clause with the server as its subject, such as "could not be reached at
/// http://host: connection refused". It shows no more of the URL than its origin.
class HttpExchange {
public:
  /// A scope has one exchange at a time, and outlives it.
  HttpExchange(HttpClient& client, CancelScope& scope);
  ~HttpExchange();

  /// Follows 301, 307 and 308 within the origin, and for a GET also 302 and 303. Answers 401 and
  /// 403 with a new credential if the client's authorizer has one. Nothing else is ever sent twice.
  boost::asio::awaitable<Result<HttpResponseHead>> send(HttpRequest request);

  /// Sends nothing, and fails if a confined client could not reach all of the URL's addresses.
  boost::asio::awaitable<Result<void>> vet(HttpUrl url);

  /// The address that the last request went to. Empty if that was a proxy's.
  const std::string& peer() const { return peer_; }

  /// Where the last request went in the end.
  const HttpUrl& url() const { return url_; }
  /// Whether redirects led there, and all of them were permanent.
  bool has_moved() const { return moved_; }

  /// The next piece of the body, decompressed, and valid until the next call. Empty at its end.
  boost::asio::awaitable<Result<std::string_view>> read();

  /// The rest of the body. Fails with `limit_exceeded` as soon as it is over `limit`.
  boost::asio::awaitable<Result<std::string>> read_all(std::size_t limit);

  /// Whether the server may have acted on the last request.
  bool may_have_arrived() const { return may_have_arrived_; }

private:
  boost::asio::awaitable<Result<bool>> consult(const std::function<void(Handler<bool>)>& start);
  boost::asio::awaitable<Result<HttpResponseHead>> ask(HttpRequest& request);
  boost::asio::awaitable<bool> write_upload(const HttpUpload& upload);
  boost::asio::awaitable<Result<void>> connect(const HttpUrl& url);
  boost::asio::awaitable<Result<void>> advance();
  boost::asio::awaitable<Result<std::string_view>> read_as_sent();
  boost::asio::awaitable<Result<std::string_view>> read_decoded();

  HttpClient& client_;
  CancelScope& scope_;
  std::shared_ptr<HttpSocket> socket_;
  std::unique_ptr<ResponseParser> response_;
  /// Null unless the body is compressed.
  std::unique_ptr<ContentDecoder> decoder_;
  HttpUrl url_;
  bool moved_ = false;
  std::string origin_;
  std::string peer_;
  bool may_have_arrived_ = false;
  bool written_ = false;
};

/// A scope with its exchange: all that one coroutine needs.
class HttpTask : public CancelScope {
public:
  HttpTask(boost::asio::io_context& loop, HttpClient& client)
      : CancelScope{loop}, exchange_{client, *this} {}

  HttpExchange& exchange() { return exchange_; }

private:
  HttpExchange exchange_;
};

} // namespace roomhost
