#include <roomhost/transport/http/http_socket.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/http/cancel_scope.hpp>
#include <roomhost/transport/http/response_parser.hpp>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include <netinet/tcp.h>
#include <sys/socket.h>

namespace roomhost {
namespace {

using boost::asio::awaitable;
using boost::asio::ip::tcp;
using boost::system::error_code;

/// An address that stays silent for this long lets the host's other addresses go first.
constexpr Millis address_timeout{1500};

auto noting(error_code& code) {
  return boost::asio::redirect_error(boost::asio::use_awaitable, code);
}

Error socket_failure(error_code code) {
  return {Errc::unavailable, to_lower(code.message()),
          code.category() == boost::system::system_category() && is_shortage(code.value())};
}

Error out_of_reach() {
  return {Errc::forbidden, "it has a private address that is not the server's own; if it is the "
                           "right authorization server, name it in oauth.issuer"};
}

Error proxy_failure(const HttpUrl& proxy, std::string_view what, bool retryable = false) {
  return {Errc::unavailable, fmt::format("the proxy {} {}", proxy.origin(), what), retryable};
}

/// Asio would leave a moment in which a child could inherit the descriptor.
error_code open_tcp_socket(tcp::socket& socket, tcp protocol) {
  const int descriptor = ::socket(protocol.family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0)
    return {errno, boost::system::system_category()};
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(descriptor, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // An event stream may be silent for hours. Only probes show that its peer has vanished.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  error_code code;
  if (socket.assign(protocol, descriptor, code))
    ::close(descriptor);
  return code;
}

bool expect_certificate_for(SSL* ssl, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1)
    return true;
  SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(ssl, host.c_str()) == 1 && SSL_set_tlsext_host_name(ssl, host.c_str()) == 1;
}

} // namespace

struct HttpSocket::Tls {
  Tls(tcp::socket& socket, TlsContext shared)
      : context{std::move(shared)}, stream{socket, *context} {}

  TlsContext context;
  boost::asio::ssl::stream<tcp::socket&> stream;
};

HttpSocket::HttpSocket(boost::asio::io_context& loop) : socket_{loop}, timer_{loop} {}
HttpSocket::~HttpSocket() = default;

awaitable<Result<void>> HttpSocket::open(CancelScope& scope, Dialer& dialer, HttpUrl url,
                                         std::string ca_file, const AddressPolicy* address_policy) {
  const auto proxy = dialer.proxies().proxy_for(url);
  if (!proxy)
    co_return proxy.error();
  const bool elsewhere = address_policy != nullptr && url.origin() != address_policy->origin;
  Result<TlsContext> context;
  if (url.secure) {
    const std::function load = [&](Handler<TlsContext> done) {
      dialer.load_trust(ca_file, elsewhere, std::move(done));
    };
    context = co_await scope.wait_for(load);
    if (!context)
      co_return context.error();
  }
  Result<void> opened;
  if (*proxy && elsewhere)
    opened = co_await vet(scope, dialer, url, *address_policy);
  if (*proxy && opened)
    opened = co_await tunnel(scope, dialer, **proxy, url);
  if (!*proxy)
    opened = co_await dial(scope, dialer, url, address_policy);
  if (opened && url.secure)
    opened = co_await shake_hands(*context, url.host);
  co_return opened;
}

awaitable<Result<Addresses>> HttpSocket::look_up(CancelScope& scope, Dialer& dialer,
                                                 std::string host) {
  const std::function find = [&](Handler<Addresses> done) { dialer.find(host, std::move(done)); };
  co_return co_await scope.wait_for(find);
}

awaitable<Result<void>> HttpSocket::vet(CancelScope& scope, Dialer& dialer, HttpUrl url,
                                        const AddressPolicy& address_policy) {
  const auto addresses = co_await look_up(scope, dialer, url.host);
  // Behind a proxy, public names often cannot be looked up.
  if (addresses)
    for (const auto& address : *addresses)
      if (!address_policy.admits(url, address.to_string()))
        co_return out_of_reach();
  co_return Result<void>{};
}

awaitable<Result<void>> HttpSocket::dial(CancelScope& scope, Dialer& dialer, HttpUrl url,
                                         const AddressPolicy* address_policy) {
  auto addresses = co_await look_up(scope, dialer, url.host);
  if (!addresses)
    co_return addresses.error();
  if (address_policy != nullptr)
    std::erase_if(*addresses,
                  [&](const auto& each) { return !address_policy->admits(url, each.to_string()); });
  if (addresses->empty())
    co_return out_of_reach();
  co_return co_await connect(*addresses, url.port);
}

awaitable<Result<void>> HttpSocket::tunnel(CancelScope& scope, Dialer& dialer, HttpUrl proxy,
                                           HttpUrl url) {
  auto sent = co_await dial(scope, dialer, proxy, nullptr);
  peer_.clear();
  const auto request = tunnel_request(proxy, url);
  if (sent)
    sent = co_await write(request, "");
  if (!sent)
    co_return proxy_failure(proxy, "could not be reached: " + sent.error().detail,
                            sent.error().retryable);
  // In TLS the client speaks first, so nothing follows the proxy's head.
  ResponseParser response;
  while (!response.has_head()) {
    const auto advanced = response.advance();
    if (!advanced)
      co_return proxy_failure(proxy, advanced.error().detail);
    if (*advanced)
      continue;
    const auto bytes = co_await read(response.space());
    if (!bytes || *bytes == 0)
      co_return proxy_failure(proxy, "closed the connection");
    response.commit(*bytes);
  }
  if (const auto head = response.take_head(); !head.ok())
    co_return proxy_failure(proxy, fmt::format("answered HTTP {}", head.status));
  co_return Result<void>{};
}

awaitable<Result<void>> HttpSocket::connect(Addresses addresses, std::uint16_t port) {
  const auto hurried = addresses.size() > 1 ? addresses.size() : 0;
  error_code cause;
  for (std::size_t i = 0; i < addresses.size() && !closed_; ++i) {
    const tcp::endpoint peer{addresses[i], port};
    const auto code = co_await attempt(peer, i >= hurried);
    if (!code) {
      peer_ = peer.address().to_string();
      co_return Result<void>{};
    }
    if (code == boost::asio::error::operation_aborted)
      addresses.push_back(peer.address());
    else if (!cause || code == boost::asio::error::connection_refused || is_shortage(code.value()))
      cause = code;
  }
  co_return socket_failure(closed_ ? boost::asio::error::operation_aborted : cause);
}

awaitable<error_code> HttpSocket::attempt(tcp::endpoint peer, bool patient) {
  error_code code;
  socket_.close(code);
  code = open_tcp_socket(socket_, peer.protocol());
  if (code)
    co_return code;
  if (!patient) {
    timer_.expires_after(address_timeout);
    timer_.async_wait([self = shared_from_this(), phase = phase_](error_code) {
      if (error_code ignored; self->phase_ == phase)
        self->socket_.cancel(ignored);
    });
  }
  co_await socket_.async_connect(peer, noting(code));
  ++phase_;
  timer_.cancel();
  co_return closed_ ? boost::asio::error::operation_aborted : code;
}

awaitable<Result<void>> HttpSocket::shake_hands(TlsContext context, std::string host) {
  tls_ = std::make_unique<Tls>(socket_, std::move(context));
  SSL* ssl = tls_->stream.native_handle();
  if (!expect_certificate_for(ssl, host))
    co_return Error{Errc::unavailable, "its name cannot be used with TLS"};
  error_code code;
  co_await tls_->stream.async_handshake(boost::asio::ssl::stream_base::client, noting(code));
  if (!code)
    co_return Result<void>{};
  const auto verdict = SSL_get_verify_result(ssl);
  auto cause = "the TLS handshake failed: " + code.message();
  if (verdict != X509_V_OK)
    cause =
        std::string{"its certificate is not trusted: "} + X509_verify_cert_error_string(verdict);
  Error failure{Errc::unavailable, std::move(cause)};
  co_return failure;
}

awaitable<Result<void>> HttpSocket::write(std::string_view head, std::string_view body) {
  const std::array buffers{boost::asio::buffer(head), boost::asio::buffer(body)};
  error_code code;
  if (tls_)
    co_await boost::asio::async_write(tls_->stream, buffers, noting(code));
  else
    co_await boost::asio::async_write(socket_, buffers, noting(code));
  if (code)
    co_return socket_failure(code);
  co_return Result<void>{};
}

awaitable<Result<std::size_t>> HttpSocket::read(std::span<char> into) {
  const auto buffer = boost::asio::buffer(into.data(), into.size());
  error_code code;
  std::size_t bytes = 0;
  if (tls_)
    bytes = co_await tls_->stream.async_read_some(buffer, noting(code));
  else
    bytes = co_await socket_.async_read_some(buffer, noting(code));
  // Many servers close without ending TLS first. HTTP's own framing shows whether all has come.
  if (code && code != boost::asio::error::eof && code != boost::asio::ssl::error::stream_truncated)
    co_return socket_failure(code);
  co_return bytes;
}

void HttpSocket::rest(Millis lifetime) {
  const auto expire = [weak = weak_from_this(), phase = phase_](error_code) {
    if (const auto self = weak.lock(); self && self->phase_ == phase)
      self->close();
  };
  timer_.expires_after(lifetime);
  timer_.async_wait(expire);
  socket_.async_wait(tcp::socket::wait_read, expire);
}

bool HttpSocket::wake() {
  ++phase_;
  error_code ignored;
  timer_.cancel();
  socket_.cancel(ignored);
  // A busy loop may be late with the timer.
  return !closed_ && std::chrono::steady_clock::now() < timer_.expiry() && quiet();
}

/// The peer may have closed since the loop last looked.
bool HttpSocket::quiet() {
  char byte = 0;
  return ::recv(socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

void HttpSocket::close() {
  closed_ = true;
  error_code ignored;
  socket_.close(ignored);
  timer_.cancel();
}

} // namespace roomhost
