#include <roomhost/transport/http_server/server.hpp>

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/http_server/connection.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include <netinet/tcp.h>
#include <sys/socket.h>

namespace roomhost::httpd {
namespace {

using boost::asio::ip::tcp;

/// What the kernel may hold back for a socket. It would take megabytes, and later send them all
/// within one of the loop's calls.
constexpr int most_unsent_bytes = 64 * 1024;
/// Past the limit, this many more are told why. Any others are only closed.
constexpr std::size_t refusals_at_once = 64;
constexpr std::size_t accepts_per_turn = 64;
constexpr Millis accept_pause{100};
constexpr Millis closing_grace{1000};

/// A socket that a listening one accepts inherits these.
void send_promptly(int socket) {
  constexpr int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &most_unsent_bytes,
               sizeof most_unsent_bytes);
}

class Listener final : public Server, public std::enable_shared_from_this<Listener> {
public:
  Listener(boost::asio::io_context& loop, ServerOptions options)
      : options_{std::move(options)}, acceptor_{loop}, timer_{loop} {
    commons_->pacer = std::make_shared<Pacer>(loop.get_executor());
  }

  Result<void> bind() {
    boost::system::error_code failure;
    const auto found = tcp::resolver{acceptor_.get_executor()}.resolve(
        options_.host, std::to_string(options_.port), tcp::resolver::numeric_service, failure);
    if (failure)
      return cannot_listen(Errc::invalid_config, failure.message());
    endpoint_ = found.begin()->endpoint();
    if (!loopback_only() && !tls_ && !options_.allow_plaintext)
      return cannot_listen(Errc::invalid_config,
                           "beyond loopback, tokens would cross the network unencrypted. Give "
                           "--tls-cert and --tls-key, or --allow-plaintext");
    try {
      // Asio's own sockets lack close-on-exec, and other threads start processes at any time.
      const int descriptor =
          ::socket(endpoint_.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
      if (descriptor < 0)
        return cannot_listen(Errc::unavailable, system_message(errno));
      acceptor_.assign(endpoint_.protocol(), descriptor);
      acceptor_.set_option(tcp::acceptor::reuse_address{true});
      send_promptly(descriptor);
      acceptor_.bind(endpoint_);
      acceptor_.listen();
      endpoint_ = acceptor_.local_endpoint();
    } catch (const boost::system::system_error& error) {
      return cannot_listen(Errc::unavailable, error.code().message());
    }
    return {};
  }

  std::string url() const override {
    const auto address = endpoint_.address().to_string();
    return fmt::format("{}://{}:{}", tls_ ? "https" : "http",
                       endpoint_.address().is_v6() ? "[" + address + "]" : address,
                       endpoint_.port());
  }

  bool loopback_only() const override { return endpoint_.address().is_loopback(); }
  std::size_t connections() const override { return commons_->connections.size(); }
  void set_limits(ServerLimits limits) override { commons_->limits = limits; }

  void serve(ServerHooks hooks) override {
    commons_->hooks = std::move(hooks);
    if (acceptor_.is_open())
      await_clients();
  }

  void adopt(int socket) override {
    send_promptly(socket);
    admit(socket);
  }

  Result<void> reload_certificate() override {
    if (options_.certificate_file.empty())
      return {};
    auto loaded = load_tls_context(options_.certificate_file, options_.key_file);
    if (!loaded)
      return loaded.error();
    tls_ = std::move(*loaded);
    return {};
  }

  void close(std::function<void()> done) override {
    acceptor_.close();
    for_each_connection(&Connection::wind_up);
    timer_.expires_after(connections() == 0 ? Millis{0} : closing_grace);
    commons_->on_empty = [this] { timer_.cancel(); };
    timer_.async_wait([self = shared_from_this(), done = std::move(done)](auto) {
      self->commons_->on_empty = nullptr;
      self->for_each_connection(&Connection::close);
      boost::asio::post(self->timer_.get_executor(), done);
    });
  }

  void drop_all() override {
    acceptor_.close();
    timer_.cancel();
    for_each_connection(&Connection::close);
  }

private:
  Error cannot_listen(Errc code, std::string_view cause) const {
    return {code, fmt::format("cannot listen on {}:{}: {}", options_.host, options_.port, cause)};
  }

  void for_each_connection(void (Connection::*action)()) {
    std::vector<std::shared_ptr<Connection>> all;
    all.reserve(connections());
    for (auto* connection : commons_->connections)
      all.push_back(connection->shared_from_this());
    for (const auto& connection : all)
      ((*connection).*action)();
  }

  void await_clients() {
    acceptor_.async_wait(tcp::acceptor::wait_read,
                         [self = shared_from_this()](auto) { self->accept_clients(); });
  }

  void accept_clients() {
    if (!acceptor_.is_open())
      return;
    for (std::size_t i = 0; i < accepts_per_turn; ++i) {
      const int descriptor =
          ::accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
      if (descriptor >= 0) {
        try {
          admit(descriptor);
        } catch (const std::bad_alloc&) {
          return pause("there is no memory");
        }
      } else if (errno == EAGAIN) {
        troubled_ = false;
        break;
      } else if (errno != ECONNABORTED && errno != EINTR) {
        return pause(system_message(errno));
      }
    }
    await_clients();
  }

  /// The client is still queued, so waiting on the socket again would spin.
  void pause(const std::string& cause) {
    if (!std::exchange(troubled_, true))
      commons_->hooks.on_trouble({Errc::unavailable, "cannot accept connections: " + cause, true});
    timer_.expires_after(accept_pause);
    timer_.async_wait([self = shared_from_this()](auto) { self->accept_clients(); });
  }

  void admit(int descriptor) {
    const auto limit = commons_->limits.connections;
    tcp::socket socket{acceptor_.get_executor()};
    boost::system::error_code failure;
    if (connections() >= limit + refusals_at_once ||
        socket.assign(endpoint_.protocol(), descriptor, failure)) {
      ::close(descriptor);
      return;
    }
    std::optional<Refusal> refusal;
    if (connections() - commons_->unwelcome >= limit)
      refusal = {503,
                 {Errc::unavailable,
                  fmt::format("there are too many connections ({} is {})",
                              commons_->limits.name("maxConnections"), limit),
                  true}};
    std::make_shared<Connection>(std::move(socket), tls_, commons_)->start(std::move(refusal));
  }

  ServerOptions options_;
  TlsContext tls_;
  tcp::acceptor acceptor_;
  tcp::endpoint endpoint_;
  boost::asio::steady_timer timer_;
  std::shared_ptr<Commons> commons_ = std::make_shared<Commons>();
  bool troubled_ = false;
};

} // namespace

Result<std::shared_ptr<Server>> Server::listen(boost::asio::io_context& loop,
                                               ServerOptions options) {
  auto listener = std::make_shared<Listener>(loop, std::move(options));
  if (auto loaded = listener->reload_certificate(); !loaded)
    return loaded.error();
  if (auto bound = listener->bind(); !bound)
    return bound.error();
  return std::shared_ptr<Server>{std::move(listener)};
}

std::shared_ptr<Server> Server::unbound(boost::asio::io_context& loop) {
  return std::make_shared<Listener>(loop, ServerOptions{});
}

} // namespace roomhost::httpd
