#pragma once

#include <roomhost/transport/http_server/connection.hpp>

namespace roomhost::httpd {

/// An exchange on a connection, which it forgets once it is over. It frames the response.
class LiveExchange final : public DirectExchange,
                           public std::enable_shared_from_this<LiveExchange> {
public:
  explicit LiveExchange(Connection& connection);

  std::string_view method() const override { return request_.method(); }
  std::string_view target() const override { return request_.target(); }
  std::string_view header(std::string_view name) const override { return request_.header(name); }
  HeaderList headers() const override { return request_.headers(); }
  bool needs_host() const override { return request_.is_current_version(); }
  bool charge_to(std::string_view credential, std::string_view subject) override {
    return !over() && connection_->charge_to(credential, subject);
  }
  void read_body(std::function<void(std::string)> done) override;
  void read_piece(std::function<void(std::string)> done) override;

  void add_header(std::string_view name, std::string_view value) override;
  void respond(unsigned status, std::string_view content_type, Content body) override;
  void open_stream() override;
  void open_download(unsigned status, std::string_view content_type,
                     std::optional<std::size_t> length) override;
  void interrupt_stream() override { downloading_ ? break_off() : end_stream(); }
  void open_body(unsigned status, std::string_view content_type) override;
  void break_off() override;
  void write(Content events, std::function<void()> written) override;
  void end_stream() override;
  bool streaming() const override { return streaming_; }
  std::size_t backlog() const override { return connection_ ? connection_->backlog() : 0; }

  bool over() const override { return connection_ == nullptr; }
  void on_gone(std::function<void()> gone) override;
  void cut_off(const Error& error) override;
  void hold(std::shared_ptr<const void> companion) override;
  void set_label(std::size_t label) override { label_ = label; }
  const OpenSpan& span() const override { return span_; }

  // -- For the connection -------------------------------------------------------------------------

  RequestReader& request() { return request_; }
  /// Once the head has arrived.
  void begin_span(const Tracer& tracer, bool secure);
  /// Whether there is something to deliver: all of the body, or enough for a piece.
  bool has_body();
  bool reads_in_pieces() const { return in_pieces_; }
  void deliver_body();
  void refuse_and_close(const Refusal& refusal);
  /// The client is gone. Returns what must run, later, to say so.
  std::function<void()> abandon();

private:
  std::string head(unsigned status, std::string_view content_type);
  void begin_stream(unsigned status, std::string_view content_type,
                    std::optional<std::size_t> length = std::nullopt);
  void finish();
  void let_go();

  Connection* connection_;
  RequestReader request_;
  Connection::Clock::time_point began_ = Connection::Clock::now();
  std::size_t label_ = 0;
  /// Zero until the response starts.
  unsigned status_ = 0;
  OpenSpan span_;
  std::string headers_;
  bool streaming_ = false;
  bool chunked_ = false;
  bool downloading_ = false;
  bool in_pieces_ = false;
  bool body_asked_for_ = false;
  bool keep_alive_ = true;
  std::function<void(std::string)> on_body_;
  std::function<void()> on_gone_;
  std::vector<std::shared_ptr<const void>> companions_;
};

} // namespace roomhost::httpd
