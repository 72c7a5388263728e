#pragma once

#include <roomhost/storage/etcd/session.hpp>
#include <roomhost/transport/http_server/exchange.hpp>

#include <set>

namespace roomhost::cluster {

class LeasedExchange;

/// The requests that are under way.
class LeasedExchanges {
public:
  explicit LeasedExchanges(const etcd::Session& session) : session_{session} {}

  std::shared_ptr<LeasedExchange> open(httpd::ExchangePtr http, RoomId room);
  std::vector<std::shared_ptr<LeasedExchange>> unfinished() const;

private:
  const etcd::Session& session_;
  std::shared_ptr<std::set<LeasedExchange*>> open_ = std::make_shared<std::set<LeasedExchange*>>();
};

/// A request under the lease that the node had when it came. Once that lease no longer serves,
/// nothing but `fail` reaches the client, whatever handlers were waiting to run.
class LeasedExchange final : public httpd::Exchange,
                             public std::enable_shared_from_this<LeasedExchange> {
public:
  LeasedExchange(httpd::ExchangePtr http, RoomId room, const etcd::Session& session,
                 std::shared_ptr<std::set<LeasedExchange*>> registry);
  ~LeasedExchange() override;

  const RoomId& room() const { return room_; }
  bool current() const { return session_.serves(lease_); }

  bool streams_a_turn() const { return turn_ && streaming(); }

  /// Reads the body, which `read_body` then gives at once. Not for an upload.
  void gather(std::function<void()> done);
  const std::string& body() const { return body_; }

  /// Ends it with that error, in the form that its client expects even in the middle of a stream.
  /// While a member is `awaited`, a turn may be running on there, and so is not said to have ended.
  void fail(const Error& error);

  /// The member that it is forwarded to, if any, and what to do should that member's lease end.
  etcd::LeaseId awaited;
  std::function<void()> on_member_gone;

  std::string_view method() const override { return http_->method(); }
  std::string_view target() const override { return http_->target(); }
  std::string_view header(std::string_view name) const override { return http_->header(name); }
  httpd::HeaderList headers() const override { return http_->headers(); }
  bool needs_host() const override { return http_->needs_host(); }
  bool charge_to(std::string_view credential, std::string_view subject) override {
    return http_->charge_to(credential, subject);
  }
  void read_body(std::function<void(std::string)> done) override;
  void read_piece(std::function<void(std::string)> done) override {
    http_->read_piece(std::move(done));
  }

  void add_header(std::string_view name, std::string_view value) override;
  void respond(unsigned status, std::string_view content_type, httpd::Content body) override;
  void open_stream() override;
  void open_download(unsigned status, std::string_view content_type,
                     std::optional<std::size_t> length) override;
  void interrupt_stream() override;
  void write(httpd::Content events, std::function<void()> written) override;
  void end_stream() override;
  bool streaming() const override { return http_->streaming(); }
  std::size_t backlog() const override { return http_->backlog(); }

  bool over() const override { return http_->over(); }
  void on_gone(std::function<void()> gone) override { http_->on_gone(std::move(gone)); }
  void cut_off(const Error& error) override;
  void hold(std::shared_ptr<const void> companion) override { http_->hold(std::move(companion)); }
  void set_label(std::size_t label) override { http_->set_label(label); }
  const OpenSpan& span() const override { return http_->span(); }

private:
  bool is_mcp() const;
  std::string last_words(const Error& error) const;

  httpd::ExchangePtr http_;
  RoomId room_;
  const etcd::Session& session_;
  etcd::LeaseId lease_;
  std::shared_ptr<std::set<LeasedExchange*>> registry_;
  std::string body_;
  /// Set once the answer is known to be that turn's.
  TurnId turn_;
};

} // namespace roomhost::cluster
