#include <roomhost/node/api/legacy_session.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace roomhost::serve {
namespace {

/// Keeps a reply, for a response whose headers depend on it.
struct KeptReply final : ClientChannel {
  bool streams() const override { return false; }
  void send(std::string /*message*/, Urgency /*urgency*/) override {}
  void reply(ClientReply reply) override { kept = std::move(reply); }

  ClientReply kept;
};

} // namespace

LegacySession::LegacySession(boost::asio::io_context& loop, const Request& request,
                             Millis idle_limit, std::function<void()> drop)
    : timer_{loop}, grant_{request.grant}, idle_limit_{idle_limit}, drop_{std::move(drop)},
      client_{loop,
              request.node.host,
              request.room,
              {ClientSession::EqualIds::allow, standing_, [this] { drop_soon(); }}},
      on_revoked_{grant_, [this] { drop_soon(); }} {}

ClientReply LegacySession::initialize(const ClientMessage& message) {
  const auto channel = std::make_shared<KeptReply>();
  client_.receive(message, channel);
  check_at(last_heard_ + idle_limit_ / 2);
  return std::move(channel->kept);
}

std::tuple<bool, bool, LegacySession::Clock::time_point> LegacySession::worth() const {
  return {busy(), standing_->streams(), last_heard_};
}

/// In these revisions a dropped connection cancels nothing.
void LegacySession::receive(const Request& request, const ClientMessage& message) {
  last_heard_ = Clock::now();
  client_.receive(message, std::make_shared<McpStream>(request, &last_heard_));
}

void LegacySession::listen(const httpd::ExchangePtr& http) {
  last_heard_ = Clock::now();
  standing_->attach(http);
}

void LegacySession::drop_soon() {
  boost::asio::post(timer_.get_executor(), drop_);
}

void LegacySession::check_at(Clock::time_point time) {
  timer_.expires_at(time);
  timer_.async_wait([weak = weak_from_this()](boost::system::error_code) {
    if (const auto self = weak.lock())
      self->check_idleness();
  });
}

/// An open stream alone proves nothing, for nobody may be reading it. Halfway to the limit it gets
/// a ping, and the client's answer is what keeps the session.
void LegacySession::check_idleness() {
  const auto now = Clock::now();
  if (busy())
    last_heard_ = now;
  if (now >= last_heard_ + idle_limit_)
    return drop_soon();
  if (now < last_heard_ + idle_limit_ / 2)
    return check_at(last_heard_ + idle_limit_ / 2);
  standing_->send(mcp_answer::request(JsonView{std::to_string(++pings_)}, "ping", {}),
                  Urgency::essential);
  check_at(last_heard_ + idle_limit_);
}

} // namespace roomhost::serve
