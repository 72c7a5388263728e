#pragma once

#include <roomhost/messages/ids.hpp>
#include <roomhost/transport/http/address_policy.hpp>
#include <roomhost/transport/http/dialer.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <span>

namespace roomhost {

class CancelScope;

/// One connection to an origin, plain or TLS. Its owner keeps it alive across each operation. An
/// error's detail is the bare cause, such as "connection refused".
class HttpSocket : public std::enable_shared_from_this<HttpSocket> {
public:
  explicit HttpSocket(boost::asio::io_context& loop);
  ~HttpSocket();

  /// With an `address_policy`, only addresses that it admits are dialled.
  boost::asio::awaitable<Result<void>> open(CancelScope& scope, Dialer& dialer, HttpUrl url,
                                            std::string ca_file,
                                            const AddressPolicy* address_policy);
  /// For a URL that another will dial: fails if its host has an address that is not admitted.
  boost::asio::awaitable<Result<void>> vet(CancelScope& scope, Dialer& dialer, HttpUrl url,
                                           const AddressPolicy& address_policy);
  /// The address that it is connected to. Empty if that is a proxy's.
  const std::string& peer() const { return peer_; }

  boost::asio::awaitable<Result<void>> write(std::string_view head, std::string_view body);
  /// Zero once the peer has closed.
  boost::asio::awaitable<Result<std::size_t>> read(std::span<char> into);

  /// Leaves it idle. It closes when the peer does, or after `lifetime`.
  void rest(Millis lifetime);
  /// Ends the rest. False if the socket is of no more use.
  bool wake();

  bool closed() const { return closed_; }
  /// Fails the I/O that is under way, and all that comes later.
  void close();

private:
  struct Tls;

  boost::asio::awaitable<Result<Addresses>> look_up(CancelScope& scope, Dialer& dialer,
                                                    std::string host);
  boost::asio::awaitable<Result<void>> dial(CancelScope& scope, Dialer& dialer, HttpUrl url,
                                            const AddressPolicy* address_policy);
  boost::asio::awaitable<Result<void>> tunnel(CancelScope& scope, Dialer& dialer, HttpUrl proxy,
                                              HttpUrl url);
  boost::asio::awaitable<Result<void>> connect(Addresses addresses, std::uint16_t port);
  boost::asio::awaitable<boost::system::error_code> attempt(boost::asio::ip::tcp::endpoint peer,
                                                            bool patient);
  boost::asio::awaitable<Result<void>> shake_hands(TlsContext context, std::string host);
  bool quiet();

  boost::asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  std::string peer_;
  boost::asio::steady_timer timer_;
  /// Changes with each attempt and each rest, so that a handler can tell that its own is over.
  std::uint64_t phase_ = 0;
  bool closed_ = false;
};

} // namespace roomhost
