#pragma once

#include <roomhost/messages/ids.hpp>
#include <roomhost/transport/http_server/exchange.hpp>

#include <cstdint>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost::httpd {

struct ServerOptions {
  /// An address, or a name to look up.
  std::string host;
  /// Zero: any free one.
  std::uint16_t port = 0;
  /// PEM files. Empty: no TLS.
  std::string certificate_file;
  std::string key_file;
  /// Without TLS, an address beyond loopback is refused unless this is set.
  bool allow_plaintext = false;
};

struct ServerLimits {
  std::size_t connections = 0;
  std::size_t header_bytes = 0;
  std::size_t body_bytes = 0;
  /// For a handshake, a head or a body to arrive, and for a write to make any progress.
  Millis request_timeout{};
  Millis idle_timeout{};
  /// Whether a refusal names the limit by its key under `node`.
  bool from_config = true;

  std::string name(std::string_view key) const {
    return from_config ? "node." + std::string{key} : "the limit";
  }
};

struct ServerHooks {
  /// Called when a request's head has arrived.
  std::function<void(const std::shared_ptr<DirectExchange>&)> on_request;
  /// Called as each response starts, with the exchange's label or else zero.
  std::function<void(std::size_t label, unsigned status, std::chrono::nanoseconds took)> on_status;
  /// Called once for each spell of trouble with accepting connections.
  std::function<void(const Error&)> on_trouble;
  /// If set, it answers a request that the server itself refuses, whose head may be incomplete.
  std::function<void(Exchange&, unsigned status, const Error&)> on_refusal;
  /// If set, it says which requests are uploads. Their handlers limit their bodies, not the server.
  bool (*is_upload)(std::string_view method, std::string_view target) = nullptr;
  /// If set, each request has a span: see request_span.hpp.
  std::shared_ptr<const Tracer> tracer;
};

/// HTTP/1.1, with or without TLS, on a loop that has one thread.
class Server {
public:
  /// Binds, and lets clients queue until `serve`. Bad options are `invalid_config`.
  static Result<std::shared_ptr<Server>> listen(boost::asio::io_context& loop,
                                                ServerOptions options);
  /// One that does not listen, and has only the clients that it is given.
  static std::shared_ptr<Server> unbound(boost::asio::io_context& loop);
  virtual ~Server() = default;

  /// `http://HOST:PORT`, with the address and port that were bound.
  virtual std::string url() const = 0;
  virtual bool loopback_only() const = 0;
  virtual std::size_t connections() const = 0;

  virtual void set_limits(ServerLimits limits) = 0;
  virtual void serve(ServerHooks hooks) = 0;
  /// Takes over a TCP socket that was accepted elsewhere. Call it only after `serve`.
  virtual void adopt(int socket) = 0;

  /// Reads the certificate and key again, for later connections. A failure keeps the old ones.
  virtual Result<void> reload_certificate() = 0;

  /// Stops listening, ends open responses, and gives clients a moment to read what is unsent.
  /// After `done`, no hook is called.
  virtual void close(std::function<void()> done) = 0;
  /// Stops listening and closes all connections at once. Open exchanges learn that their clients
  /// are gone.
  virtual void drop_all() = 0;
};

} // namespace roomhost::httpd
