#include <roomhost/transport/egress/connection.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/egress/heads.hpp>
#include <roomhost/transport/http/cancel_scope.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

namespace roomhost::egress {
namespace {

using End = Stream::End;

constexpr auto all_bytes = std::numeric_limits<std::uint64_t>::max();
/// How long an address may stay silent while the host has others to try.
constexpr Millis address_patience{2000};

Error unreachable(const HostPort& target, const Error& cause) {
  if (cause.code == Errc::forbidden)
    return cause;
  return {cause.code, fmt::format("{} cannot be reached: {}", target.text(), cause.detail)};
}

Error failure(std::string_view who, std::string_view what) {
  return {Errc::unavailable, fmt::format("{} {}", who, what)};
}

} // namespace

/// A connection from the sandbox, and the one that is made for it. Each of its coroutines keeps it
/// alive, and runs to its end once the streams are closed.
class Connection : public std::enable_shared_from_this<Connection> {
public:
  Connection(std::shared_ptr<Shared> shared, Descriptor socket)
      : shared_{std::move(shared)}, inside_{*shared_->dialer}, outside_{*shared_->dialer},
        dialling_{shared_->dialer->loop()}, deadline_{shared_->dialer->loop()} {
    inside_.adopt(std::move(socket));
    shared_->open.insert(this);
  }
  ~Connection() {
    shared_->open.erase(this);
    // Linux limits the size of all of a user's pipes together, so an idle sandbox keeps none.
    shared_->spare = {};
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void spawn(awaitable<void> work) {
    boost::asio::co_spawn(deadline_.get_executor(), std::move(work),
                          [self = shared_from_this()](const std::exception_ptr& thrown) {
                            if (thrown)
                              self->cut();
                          });
  }

  awaitable<void> proxy();
  awaitable<void> forward(std::vector<Address> addresses, std::uint16_t port);

  void cut() {
    inside_.reset();
    outside_.reset();
    dialling_.cancel();
    deadline_.cancel();
  }

private:
  awaitable<Result<ProxyRequest>> read_request();
  awaitable<void> refuse(Error why);

  awaitable<Result<void>> reach(HostPort target);
  awaitable<Result<void>> dial(HostPort target);
  awaitable<Result<void>> tunnel(HttpUrl proxy, HttpUrl url);
  awaitable<Result<std::vector<Address>>> look_up(std::string host);
  awaitable<Result<void>> connect(std::vector<Address> addresses, std::uint16_t port);

  awaitable<void> carry(Stream& source, Stream& sink);
  awaitable<void> send_request(ProxyRequest request);
  awaitable<End> send_chunks();
  awaitable<void> return_response(HostPort target);
  awaitable<void> finish(End end, Stream& source, Stream& sink);

  /// Calls `expire` after that time, unless the result has been dropped.
  template <class Expire>
  [[nodiscard]] static std::shared_ptr<void> within(boost::asio::steady_timer& timer, Millis time,
                                                    Expire expire) {
    auto armed = std::make_shared<Expire>(std::move(expire));
    timer.expires_after(time);
    timer.async_wait([weak = std::weak_ptr{armed}](boost::system::error_code cancelled) {
      if (const auto due = weak.lock(); due && !cancelled)
        (*due)();
    });
    return armed;
  }

  std::shared_ptr<void> limit_dialling() {
    return within(deadline_, shared_->limits.dial_timeout, [this] {
      dialling_.cancel();
      outside_.close();
    });
  }

  std::shared_ptr<Shared> shared_;
  Stream inside_;
  Stream outside_;
  CancelScope dialling_;
  boost::asio::steady_timer deadline_;
  int open_directions_ = 2;
};

// -- The request ----------------------------------------------------------------------------------

awaitable<void> Connection::proxy() {
  auto request = co_await read_request();
  if (!request)
    co_return co_await refuse(request.error());
  if (const auto reached = co_await reach(request->target); !reached)
    co_return co_await refuse(unreachable(request->target, reached.error()));
  if (!request->is_tunnel()) {
    spawn(return_response(request->target));
    co_return spawn(send_request(std::move(*request)));
  }
  co_await inside_.write("HTTP/1.1 200 Connection established\r\n\r\n");
  spawn(carry(inside_, outside_));
  spawn(carry(outside_, inside_));
}

awaitable<void> Connection::forward(std::vector<Address> addresses, std::uint16_t port) {
  const auto limit = limit_dialling();
  if (const auto connected = co_await connect(std::move(addresses), port); !connected)
    co_return cut();
  spawn(carry(inside_, outside_));
  spawn(carry(outside_, inside_));
}

awaitable<Result<ProxyRequest>> Connection::read_request() {
  const auto& limits = shared_->limits;
  bool late = false;
  const auto limit = within(deadline_, limits.head_timeout, [&] {
    late = true;
    inside_.end_input();
  });
  auto head = co_await inside_.read_head(limits.head_bytes);
  if (head)
    co_return read_request_head(*head);
  auto why = head.error();
  why.detail = late ? fmt::format("the request's head did not come within {} ms",
                                  limits.head_timeout.count())
                    : "the program " + why.detail;
  if (why.code != Errc::limit_exceeded)
    why.code = Errc::invalid_request;
  co_return why;
}

awaitable<void> Connection::refuse(Error why) {
  if (why.code == Errc::forbidden && shared_->on_denied)
    shared_->on_denied(printable(why.detail));
  const auto limit = within(deadline_, shared_->limits.head_timeout, [this] { cut(); });
  co_await inside_.write(refusal(why));
  inside_.end_output();
  // To close on unread input would reset the connection, and the program might not read why.
  co_await inside_.drain();
}

// -- Dialling -------------------------------------------------------------------------------------

awaitable<Result<void>> Connection::reach(HostPort target) {
  if (auto listed = shared_->list.check(target); !listed)
    co_return listed;
  const auto limit = limit_dialling();
  auto reached = co_await dial(std::move(target));
  if (dialling_.cancelled())
    reached = Error{Errc::timed_out,
                    fmt::format("no answer within {} ms", shared_->limits.dial_timeout.count())};
  co_return reached;
}

awaitable<Result<void>> Connection::dial(HostPort target) {
  // Plain HTTP is tunnelled too. The node's proxy then never answers the sandbox, and so cannot
  // show it the credential.
  HttpUrl url{.secure = true, .host = target.host, .port = target.port};
  const auto proxy = shared_->dialer->proxies().proxy_for(url);
  if (!proxy)
    co_return proxy.error();
  const auto found = co_await look_up(target.host);
  // Behind a proxy, public names often cannot be looked up.
  if (!found && *proxy)
    co_return co_await tunnel(**proxy, url);
  if (!found)
    co_return found.error();
  const auto admitted = shared_->list.admit(target, *found);
  if (!admitted)
    co_return admitted.error();
  if (!*proxy)
    co_return co_await connect(*admitted, target.port);
  // Given the name, it might choose an address that was refused.
  if (admitted->size() < found->size())
    url.host = address_text(admitted->front());
  co_return co_await tunnel(**proxy, url);
}

awaitable<Result<void>> Connection::tunnel(HttpUrl proxy, HttpUrl url) {
  constexpr std::string_view who = "the node's proxy";
  const auto addresses = co_await look_up(proxy.host);
  if (!addresses)
    co_return failure(who, "was not found: " + addresses.error().detail);
  if (const auto connected = co_await connect(*addresses, proxy.port); !connected)
    co_return failure(who, "did not answer: " + connected.error().detail);
  co_await outside_.write(tunnel_request(proxy, url));
  const auto head = co_await outside_.read_head(shared_->limits.head_bytes);
  if (!head)
    co_return failure(who, head.error().detail);
  const auto response = read_response_head(*head);
  if (!response)
    co_return failure(who, "sent a reply that is not valid HTTP");
  if (response->status / 100 != 2)
    co_return failure(who, fmt::format("answered HTTP {}", response->status));
  co_return Result<void>{};
}

awaitable<Result<std::vector<Address>>> Connection::look_up(std::string host) {
  if (const auto address = parse_address(host))
    co_return std::vector(1, *address);
  auto& lookups = shared_->lookups;
  while (!lookups.contains(host) && lookups.size() >= shared_->limits.lookups &&
         !dialling_.cancelled())
    co_await dialling_.pause_until();
  const std::function<void(Handler<Addresses>)> find = [&](const Handler<Addresses>& done) {
    if (dialling_.cancelled() || !check_lease(shared_->dialer->lease()))
      return done(lease_lost());
    lookups.insert(host);
    shared_->dialer->find(host, [shared = shared_, host, done](Result<Addresses> found) {
      if (shared->lookups.erase(host) != 0)
        for (auto* waiting : shared->open)
          waiting->dialling_.wake();
      done(std::move(found));
    });
  };
  const auto found = co_await dialling_.wait_for(find);
  if (!found)
    co_return found.error();
  std::vector<Address> addresses;
  for (const auto& each : *found)
    addresses.push_back(each.is_v6()
                            ? each.to_v6().to_bytes()
                            : make_address_v6(boost::asio::ip::v4_mapped, each.to_v4()).to_bytes());
  co_return addresses;
}

awaitable<Result<void>> Connection::connect(std::vector<Address> addresses, std::uint16_t port) {
  Error why{Errc::unavailable, "no address answered"};
  boost::asio::steady_timer timer{deadline_.get_executor()};
  for (const auto& address : addresses) {
    if (dialling_.cancelled())
      break;
    if (auto held = check_lease(shared_->dialer->lease()); !held)
      co_return held;
    std::shared_ptr<void> limit;
    if (&address != &addresses.back())
      limit = within(timer, address_patience, [this] { outside_.close(); });
    const boost::asio::ip::tcp::endpoint peer{boost::asio::ip::make_address(address_text(address)),
                                              port};
    const auto code = co_await outside_.connect(peer);
    if (!code)
      co_return Result<void>{};
    if (code != boost::asio::error::operation_aborted)
      why.detail = to_lower(code.message());
  }
  co_return why;
}

// -- Carrying bytes -------------------------------------------------------------------------------

awaitable<void> Connection::carry(Stream& source, Stream& sink) {
  const auto end = co_await source.copy_to(sink, all_bytes, shared_->spare);
  co_await finish(end, source, sink);
}

awaitable<void> Connection::send_request(ProxyRequest request) {
  auto end = End::sink_failed;
  const bool written = co_await outside_.write(std::move(request.head));
  if (written && request.chunked)
    end = co_await send_chunks();
  else if (written)
    end = co_await inside_.copy_to(outside_, request.body_bytes, shared_->spare);
  // What follows was not checked. And a server may answer before it has read all of the body.
  if (end == End::complete || end == End::sink_failed)
    end = co_await inside_.drain();
  co_await finish(end, inside_, outside_);
}

/// Writes the framing afresh, without extensions and trailers, so that both ends agree on it.
awaitable<End> Connection::send_chunks() {
  const auto most_bytes = shared_->limits.head_bytes;
  while (true) {
    const auto line = co_await inside_.read_line(most_bytes);
    const auto size = line ? read_chunk_size(*line) : std::nullopt;
    if (!size)
      co_return End::source_failed;
    if (const bool written = co_await outside_.write(fmt::format("{:x}\r\n", *size)); !written)
      co_return End::sink_failed;
    if (const auto end = co_await inside_.copy_to(outside_, *size, shared_->spare);
        end != End::complete)
      co_return end;
    if (*size > 0)
      if (const auto rest = co_await inside_.read_line(2); !rest || *rest != "\r\n")
        co_return End::source_failed;
    co_await outside_.write("\r\n");
    if (*size == 0)
      co_return End::complete;
  }
}

awaitable<void> Connection::return_response(HostPort target) {
  for (unsigned status = 100; status < 200;) {
    const auto head = co_await outside_.read_head(shared_->limits.head_bytes);
    auto response = head ? read_response_head(*head) : std::nullopt;
    if (!response) {
      const std::string what = head ? "sent a reply that is not valid HTTP" : head.error().detail;
      co_await inside_.write(refusal(failure(target.text(), what)));
      outside_.close();
      co_return inside_.end_output();
    }
    status = response->status;
    if (const bool written = co_await inside_.write(std::move(response->head)); !written)
      co_return cut();
  }
  co_await carry(outside_, inside_);
}

/// One direction has ended. The other goes on for as long as its sink is there.
awaitable<void> Connection::finish(End end, Stream& source, Stream& sink) {
  if (end == End::source_failed || !check_lease(shared_->dialer->lease()))
    co_return cut();
  sink.end_output();
  if (--open_directions_ > 0) {
    // What the lost sink sent before it went is still to be passed on.
    if (end == End::sink_failed)
      co_return;
    co_await source.until_gone();
  }
  inside_.close();
  outside_.close();
}

// -- One sandbox's connections --------------------------------------------------------------------

Connections::~Connections() {
  shared_->on_denied = {};
  for (auto* connection : shared_->open)
    connection->cut();
}

void Connections::proxy(Descriptor socket) {
  if (const auto room = check_room(sandbox_proxy_port); !room) {
    const auto response = refusal(room.error());
    ::send(socket.get(), response.data(), response.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return;
  }
  const auto connection = std::make_shared<Connection>(shared_, std::move(socket));
  connection->spawn(connection->proxy());
}

void Connections::forward(Descriptor socket, std::vector<Address> addresses, std::uint16_t port) {
  if (!check_room(port))
    return;
  const auto connection = std::make_shared<Connection>(shared_, std::move(socket));
  connection->spawn(connection->forward(std::move(addresses), port));
}

Result<void> Connections::check_room(std::uint16_t port) const {
  if (shared_->open.size() < shared_->limits.connections)
    return {};
  const auto why = fmt::format("127.0.0.1:{} takes no connection while the sandbox has {} open",
                               port, shared_->limits.connections);
  if (shared_->on_denied)
    shared_->on_denied(why);
  return Error{Errc::at_capacity, why};
}

} // namespace roomhost::egress
