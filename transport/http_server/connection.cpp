#include <roomhost/transport/http_server/connection.hpp>

#include <roomhost/transport/http_server/live_exchange.hpp>

#include <boost/asio/post.hpp>
#include <fmt/core.h>

namespace roomhost::httpd {
namespace {

constexpr auto never = Connection::Clock::time_point::max();
constexpr Millis heartbeat_period = std::chrono::seconds{15};
/// Closing with bytes unread would reset the connection, and could cost the client its answer.
constexpr Millis linger_time = std::chrono::seconds{2};
/// All the bodies that are arriving may together be as large as this many of the largest.
constexpr std::size_t largest_bodies_at_once = 16;
/// A body that is this many times smaller than the largest is never refused for the others' sake.
constexpr std::size_t negligible_body_ratio = 1024;

Refusal at_capacity(std::string detail) {
  return {429, {Errc::at_capacity, std::move(detail), true}};
}

} // namespace

Connection::Connection(boost::asio::ip::tcp::socket socket, TlsContext tls,
                       std::shared_ptr<Commons> commons)
    : commons_{std::move(commons)}, timer_{socket.get_executor()}, wire_{std::move(socket),
                                                                         std::move(tls)} {}

void Connection::start(std::optional<Refusal> refusal) {
  commons_->connections.insert(this);
  unwelcome_ = std::move(refusal);
  commons_->unwelcome += unwelcome_ ? 1 : 0;
  enter(Phase::head);
  if (unwelcome_ && wire_.established())
    refuse(*unwelcome_);
  read();
}

void Connection::wind_up() {
  keep_alive_ = false;
  if (const auto exchange = exchange_; exchange && phase_ != Phase::head)
    exchange->refuse({Errc::unavailable, "the node is shutting down", true});
  else if (phase_ != Phase::flushing)
    close();
}

void Connection::close() {
  if (phase_ == Phase::closed)
    return;
  const auto self = shared_from_this();
  enter(Phase::closed);
  discharge();
  wire_.close();
  timer_.cancel();
  if (auto exchange = std::exchange(exchange_, nullptr))
    boost::asio::post(timer_.get_executor(), exchange->abandon());
  commons_->connections.erase(this);
  commons_->unwelcome -= unwelcome_ ? 1 : 0;
  if (commons_->connections.empty() && commons_->on_empty)
    commons_->on_empty();
}

// -- Shares ---------------------------------------------------------------------------------------

bool Connection::charge_to(std::string_view credential, std::string_view subject) {
  if (charged_ && party_.credential == credential && party_.subject == subject)
    return true;
  discharge();
  party_ = {std::string{credential}, std::string{subject}};
  const auto limit = commons_->limits.connections;
  if (!commons_->charged.allows(party_, 1, limit)) {
    refuse(at_capacity(fmt::format(
        "this room or token has its share of the connections (node.maxConnections is {})", limit)));
    return false;
  }
  commons_->charged.add(party_, 1);
  charged_ = true;
  return true;
}

void Connection::discharge() {
  if (std::exchange(charged_, false))
    commons_->charged.remove(party_, 1);
}

void Connection::count_body(std::size_t bytes) {
  auto& shares = commons_->body_bytes;
  const auto more = bytes - counted_body_;
  const auto largest = commons_->limits.body_bytes;
  const auto limit = largest_bodies_at_once * largest;
  const bool too_many = shares.total() + more > limit;
  if (more > 0 && bytes > largest / negligible_body_ratio &&
      (too_many || !shares.allows(party_, more, limit)))
    return refuse(at_capacity(
        fmt::format("too many large bodies are arriving at once{} ({} times node.maxBodyBytes)",
                    too_many ? "" : " for this room's or token's share", largest_bodies_at_once)));
  shares.add(party_, more);
  counted_body_ = bytes;
}

// -- Reading --------------------------------------------------------------------------------------

void Connection::read() {
  const bool ahead = phase_ != Phase::head && phase_ != Phase::body &&
                     inbox_.size() >= commons_->limits.header_bytes;
  if (reading_ || ahead || phase_ == Phase::closed)
    return;
  reading_ = true;
  wire_.read(chunk_, shared_from_this());
}

void Connection::on_read(std::size_t bytes) {
  reading_ = false;
  if (bytes == 0 && phase_ == Phase::flushing) {
    keep_alive_ = false;
  } else if (bytes == 0) {
    close();
  } else {
    try {
      if (keep_alive_)
        inbox_.append(chunk_.data(), bytes);
      advance();
    } catch (const std::bad_alloc&) {
      close();
    }
  }
}

void Connection::advance() {
  if (!inbox_.empty() && (phase_ == Phase::idle || phase_ == Phase::head))
    take_head();
  else if (const auto exchange = exchange_; phase_ == Phase::body)
    exchange->attempt([this] { take_body(); }, Reached::nothing);
  read();
}

void Connection::take_head() {
  if (unwelcome_)
    return refuse(*unwelcome_);
  if (!exchange_)
    exchange_ = std::make_shared<LiveExchange>(*this);
  const auto exchange = exchange_;
  if (const auto refusal = exchange->request().take(inbox_))
    return refuse(*refusal);
  if (exchange->request().has_head()) {
    enter(Phase::handling);
    const auto hand_over = [&, &hooks = commons_->hooks] {
      if (hooks.tracer)
        exchange->begin_span(*hooks.tracer, wire_.secure());
      hooks.on_request(exchange);
    };
    exchange->attempt(hand_over, Reached::nothing);
  } else if (phase_ == Phase::idle) {
    enter(Phase::head);
  }
}

void Connection::read_body() {
  enter(Phase::body);
  advance();
}

void Connection::take_body() {
  const auto exchange = exchange_;
  auto& request = exchange->request();
  if (!request.complete() && !inbox_.empty())
    if (const auto refusal = request.take(inbox_))
      return refuse(*refusal);
  if (exchange->has_body()) {
    // The response may take long, and a large body has left a large buffer.
    if (request.complete() && inbox_.capacity() >= chunk_.size() / 2)
      inbox_.shrink_to_fit();
    enter(Phase::handling);
    return exchange->deliver_body();
  }
  // One piece is no more than any connection may hold.
  if (!exchange->reads_in_pieces())
    count_body(request.body().size());
}

void Connection::refuse(const Refusal& refusal) {
  if (!exchange_)
    exchange_ = std::make_shared<LiveExchange>(*this);
  const auto exchange = exchange_;
  exchange->refuse_and_close(refusal);
}

// -- Writing --------------------------------------------------------------------------------------

void Connection::send(Outbox::Parcel parcel) {
  outbox_.push(std::move(parcel));
  write();
}

void Connection::write() {
  if (writing_ || outbox_.bytes() == 0)
    return;
  writing_ = true;
  write_deadline_ = Clock::now() + commons_->limits.request_timeout;
  arm_timer();
  wire_.write(outbox_.front(), shared_from_this());
}

void Connection::on_written(std::size_t bytes) {
  writing_ = false;
  write_deadline_ = never;
  if (bytes == 0 || phase_ == Phase::closed)
    return close();
  try {
    for (auto& written : outbox_.consume(bytes))
      commons_->pacer->add(std::move(written), bytes);
    write();
    if (phase_ == Phase::flushing && outbox_.bytes() == 0)
      after_response();
  } catch (const std::bad_alloc&) {
    close();
  }
}

void Connection::stream_opened() {
  enter(Phase::streaming);
}

void Connection::response_complete(bool keep_alive) {
  keep_alive_ = keep_alive_ && keep_alive;
  exchange_ = nullptr;
  enter(Phase::flushing);
  if (!keep_alive_) {
    inbox_.clear();
    read();
  }
  if (outbox_.bytes() == 0)
    after_response();
}

void Connection::after_response() {
  if (!keep_alive_)
    wire_.stop_sending();
  enter(keep_alive_ ? Phase::idle : Phase::lingering);
  advance();
}

// -- Time -----------------------------------------------------------------------------------------

void Connection::enter(Phase phase) {
  phase_ = phase;
  if (phase != Phase::body)
    commons_->body_bytes.remove(party_, std::exchange(counted_body_, 0));
  const auto& limits = commons_->limits;
  switch (phase) {
  case Phase::idle:
    phase_deadline_ = Clock::now() + limits.idle_timeout;
    break;
  case Phase::head:
  case Phase::body:
    phase_deadline_ = Clock::now() + (unwelcome_ ? linger_time : limits.request_timeout);
    break;
  case Phase::streaming:
    phase_deadline_ = Clock::now() + heartbeat_period;
    break;
  case Phase::lingering:
    phase_deadline_ = Clock::now() + linger_time;
    break;
  default:
    phase_deadline_ = never;
  }
  arm_timer();
}

/// Deadlines mostly move later, which is left for the timer to find: a request costs no system
/// call.
void Connection::arm_timer() {
  const auto due = std::min(phase_deadline_, write_deadline_);
  if (due >= timer_due_ || phase_ == Phase::closed)
    return;
  timer_due_ = due;
  timer_.expires_at(due);
  timer_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
    if (!cancelled)
      self->on_timer();
  });
}

void Connection::on_timer() {
  timer_due_ = never;
  const auto now = Clock::now();
  if (now < std::min(phase_deadline_, write_deadline_))
    return arm_timer();
  if (now >= write_deadline_ || !exchange_)
    return close();
  if (phase_ == Phase::streaming) {
    if (outbox_.bytes() == 0)
      exchange_->write({": keep-alive\n\n"}, nullptr);
    return enter(Phase::streaming);
  }
  refuse({408,
          {Errc::timed_out,
           fmt::format("the request took too long to arrive ({} is {}{})",
                       commons_->limits.name("requestTimeoutMs"),
                       commons_->limits.request_timeout.count(),
                       commons_->limits.from_config ? "" : " ms"),
           true}});
}

} // namespace roomhost::httpd
