#include <roomhost/node/api/mcp_session.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace roomhost::serve {
namespace {

/// Notifications are dropped for a client that is further behind than this.
constexpr std::size_t most_unread_notices = 256 * kib;

httpd::Content message_event(std::string message, Receipt receipt = {}) {
  const auto kept = std::make_shared<const std::pair<std::string, Receipt>>(std::move(message),
                                                                            std::move(receipt));
  return {"event: message\ndata: ", kept->first, "\n\n", kept};
}

/// A POST that waits. If its session ends first, no sink is called, and this answers it.
struct WaitingPost {
  explicit WaitingPost(httpd::ExchangePtr exchange) : http{std::move(exchange)} {}
  ~WaitingPost() {
    if (!http->over())
      http->refuse({Errc::not_found, "the MCP session ended; its calls may have run"});
  }
  WaitingPost(const WaitingPost&) = delete;
  WaitingPost& operator=(const WaitingPost&) = delete;

  httpd::ExchangePtr http;
};

} // namespace

void send_reply(httpd::Exchange& http, ClientSession::Reply reply) {
  if (http.streaming()) {
    if (!reply.text.empty())
      http.write(message_event(std::move(reply.text), std::move(reply.receipt)));
    http.end_stream();
  } else if (reply.text.empty()) {
    http.respond(202, {}, {});
  } else {
    http.respond(reply.malformed ? 400 : 200, "application/json",
                 {.text = std::move(reply.text), .keep = std::move(reply.receipt)});
  }
}

McpSession::McpSession(boost::asio::io_context& loop, const Request& request, Millis idle_limit,
                       std::function<void()> drop)
    : timer_{loop}, grant_{request.grant}, idle_limit_{idle_limit}, drop_{std::move(drop)},
      client_{ClientSession::make(request.node.host, request.room,
                                  {ClientSession::EqualIds::allow,
                                   [this](std::string message) {
                                     notification_ = std::move(message);
                                     flush_notification();
                                   },
                                   [this] { drop_soon(); }})},
      on_revoked_{grant_, [this] { drop_soon(); }} {}

McpSession::~McpSession() {
  if (stream_)
    stream_->end_stream();
}

ClientSession::Reply McpSession::initialize(const Json& message) {
  const auto answer = std::make_shared<ClientSession::Reply>();
  client_->receive(message, {nullptr, [answer](auto reply) { *answer = std::move(reply); }});
  check_at(last_heard_ + idle_limit_ / 2);
  return std::move(*answer);
}

std::tuple<bool, bool, McpSession::Clock::time_point> McpSession::worth() const {
  return {busy(), listening(), last_heard_};
}

/// The answer is plain JSON, unless progress comes first and makes it a stream.
void McpSession::receive(const Request& request, const Json& message) {
  last_heard_ = Clock::now();
  ClientSession::Sink sink;
  if (request.mentions("Accept", "text/event-stream"))
    sink.on_progress = [http = request.http](std::string progress) {
      http->open_stream();
      if (http->backlog() <= most_unread_notices)
        http->write(message_event(std::move(progress)));
    };
  sink.on_reply = [this, post = std::make_shared<WaitingPost>(request.http)](auto reply) {
    last_heard_ = Clock::now();
    send_reply(*post->http, std::move(reply));
  };
  request.cancel_when_gone(client_->receive(message, std::move(sink)));
}

void McpSession::listen(const httpd::ExchangePtr& http) {
  last_heard_ = Clock::now();
  if (const auto earlier = std::exchange(stream_, http))
    earlier->end_stream();
  stream_->open_stream();
  flush_notification();
}

void McpSession::flush_notification() {
  // A client that is behind has yet to read the same news.
  if (!notification_.empty() && listening() && stream_->backlog() <= most_unread_notices)
    stream_->write(message_event(std::exchange(notification_, {})));
}

void McpSession::drop_soon() {
  boost::asio::post(timer_.get_executor(), drop_);
}

void McpSession::check_at(Clock::time_point time) {
  timer_.expires_at(time);
  timer_.async_wait([weak = weak_from_this()](boost::system::error_code) {
    if (const auto self = weak.lock())
      self->check_idleness();
  });
}

/// An open stream alone proves nothing, for nobody may be reading it. Halfway to the limit it gets
/// a ping, and the client's answer is what keeps the session.
void McpSession::check_idleness() {
  const auto now = Clock::now();
  if (busy())
    last_heard_ = now;
  if (now >= last_heard_ + idle_limit_)
    return drop_soon();
  if (now < last_heard_ + idle_limit_ / 2)
    return check_at(last_heard_ + idle_limit_ / 2);
  if (listening())
    stream_->write(message_event(R"({"jsonrpc":"2.0","method":"ping","id":)" +
                                 std::to_string(++pings_) + "}"));
  check_at(last_heard_ + idle_limit_);
}

} // namespace roomhost::serve
