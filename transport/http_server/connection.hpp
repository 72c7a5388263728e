#pragma once

#include <roomhost/transport/http_server/outbox.hpp>
#include <roomhost/transport/http_server/pacer.hpp>
#include <roomhost/transport/http_server/request_reader.hpp>
#include <roomhost/transport/http_server/shares.hpp>
#include <roomhost/transport/http_server/wire.hpp>

#include <boost/asio/steady_timer.hpp>

#include <unordered_set>

namespace roomhost::httpd {

class Connection;
class LiveExchange;

/// What a server's connections share.
struct Commons {
  ServerLimits limits;
  ServerHooks hooks;
  std::unordered_set<Connection*> connections;
  /// How many of those are only being refused.
  std::size_t unwelcome = 0;
  /// Of the connections that have been charged to a party.
  Shares charged;
  /// Of the bodies that are still arriving.
  Shares body_bytes;
  std::shared_ptr<Pacer> pacer;
  /// Called whenever the last connection has closed.
  std::function<void()> on_empty;
};

/// One client. A read is always pending, so that a disconnect is noticed at once. The next request
/// is not looked at until the last response has left.
class Connection final : public WireOwner, public std::enable_shared_from_this<Connection> {
public:
  using Clock = std::chrono::steady_clock;

  Connection(boost::asio::ip::tcp::socket socket, TlsContext tls, std::shared_ptr<Commons> commons);

  /// With a refusal, that is all that the client will get.
  void start(std::optional<Refusal> refusal);
  /// Ends the open response, and closes once that is written.
  void wind_up();
  void close();

  // -- For the current exchange -------------------------------------------------------------------

  bool charge_to(std::string_view credential, std::string_view subject);
  void read_body();
  void send(Outbox::Parcel parcel);
  void stream_opened();
  void response_complete(bool keep_alive);
  std::size_t backlog() const { return outbox_.bytes(); }
  const Commons& commons() const { return *commons_; }

private:
  enum class Phase { idle, head, handling, body, streaming, flushing, lingering, closed };

  void on_read(std::size_t bytes) override;
  void on_written(std::size_t bytes) override;
  void read();
  void write();
  void advance();
  void take_head();
  void take_body();
  void refuse(const Refusal& refusal);
  void after_response();
  void enter(Phase phase);
  void count_body(std::size_t bytes);
  void discharge();
  void arm_timer();
  void on_timer();

  std::shared_ptr<Commons> commons_;
  boost::asio::steady_timer timer_;
  Wire wire_;
  Phase phase_ = Phase::idle;
  std::shared_ptr<LiveExchange> exchange_;
  std::optional<Refusal> unwelcome_;
  std::string inbox_;
  Outbox outbox_;
  /// That of its last request with a credential.
  Party party_;
  bool charged_ = false;
  std::size_t counted_body_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  bool keep_alive_ = true;
  Clock::time_point phase_deadline_ = Clock::time_point::max();
  Clock::time_point write_deadline_ = Clock::time_point::max();
  Clock::time_point timer_due_ = Clock::time_point::max();
  std::array<char, 16384> chunk_;
};

} // namespace roomhost::httpd
