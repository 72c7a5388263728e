#pragma once

#include <roomhost/transport/http/http_client.hpp>
#include <roomhost/transport/http/message_events.hpp>

#include <set>

namespace roomhost {

/// The loop's side of a channel to an MCP server: what both HTTP transports share.
class McpLink : public std::enable_shared_from_this<McpLink> {
public:
  McpLink(const std::shared_ptr<Dialer>& dialer, HttpServer server, ChannelOptions options,
          ChannelSink sink);
  virtual ~McpLink() = default;

  /// Null: requests go as they are.
  void open(std::shared_ptr<Authorizer> authorizer);
  void send(Outgoing message);
  void withdraw(RequestId request, std::string notice);
  void resume() { inbox_.resume(); }
  /// Calls `done` once no socket is left.
  void close(Millis timeout, Handler<void> done);
  /// Closes every socket at once, and delivers nothing more.
  void abandon();

  void fail(RequestFailed failed) { inbox_.deliver(std::move(failed)); }
  /// Reports the end of the channel, and stops everything.
  void end(ChannelEnded ended);

protected:
  /// A response other than 2xx.
  struct Refusal {
    unsigned status = 0;
    /// Empty if it was too long or cut short.
    std::string body;
    /// "answered HTTP 503", and what can be shown of the body.
    std::string detail;
  };

  virtual void on_open() {}
  virtual void on_send(Outgoing message) = 0;
  /// Drops the request. False if the server cannot have seen it.
  virtual bool on_withdraw(RequestId request) = 0;
  /// Says what is still worth saying, until the task is cancelled. All else is cancelled after it.
  virtual boost::asio::awaitable<void> take_leave(HttpTask& task, Millis grace) = 0;

  std::shared_ptr<HttpTask> new_task();
  /// Keeps the task and this link alive until the work ends, and then wakes `take_leave`.
  void run(std::shared_ptr<HttpTask> task, boost::asio::awaitable<void> work);

  /// Whether a message that is not a request is taken, with that many not yet delivered.
  static bool admits(const Outgoing& notice, std::size_t backlog);
  HttpRequest new_request(std::string method) const;
  HttpRequest new_stream_request() const;
  HttpRequest new_post(Outgoing& message) const;

  /// The next piece of the body, once the sink has room for what it may bring.
  boost::asio::awaitable<Result<std::string_view>> read(HttpTask& task);
  /// Reads until the stream ends, or has brought the response that `events` awaits.
  boost::asio::awaitable<Result<void>> read_events(HttpTask& task, SseParser& parser,
                                                   MessageEvents& events);
  boost::asio::awaitable<Refusal> read_refusal(HttpTask& task, HttpResponseHead head);
  /// Reads a body that nobody needs, so that its connection can be used again.
  boost::asio::awaitable<void> skip_body(HttpTask& task);
  /// Answers a refused request: with its JSON-RPC error if the body is one, else with a failure.
  void report(RequestId request, const Refusal& refusal);
  /// Fails a request whose exchange failed.
  void report(RequestId request, HttpTask& task, const Error& error);
  /// How a channel ends that could not be opened.
  ChannelEnded unopened(const Error& error) const;
  /// What can be shown of something that the server said.
  std::string quote(std::string_view text) const;

  bool closing() const { return leaving_ != nullptr; }
  bool over() const { return over_; }

  const HttpServer server_;
  const ChannelOptions options_;
  HttpUrl url_;
  Inbox inbox_;

private:
  boost::asio::awaitable<void> leave(HttpTask& task, Millis grace);
  void stop_all();
  void settle();

  boost::asio::io_context& loop_;
  HttpClient client_;
  std::set<std::shared_ptr<HttpTask>> tasks_;
  std::shared_ptr<HttpTask> leaving_;
  std::vector<Handler<void>> closers_;
  bool over_ = false;
};

} // namespace roomhost
