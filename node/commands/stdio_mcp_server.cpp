#include <roomhost/node/commands/stdio_mcp_server.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace roomhost {
namespace {

constexpr std::size_t client_backlog_bytes = 1 * mib;
/// Room for what surrounds the largest arguments, so that the room's own limit is the one met.
constexpr std::size_t request_envelope_bytes = 64 * kib;
constexpr std::size_t requests_past_limit = 512;

class StdoutChannel final : public ClientChannel,
                            public std::enable_shared_from_this<StdoutChannel> {
public:
  explicit StdoutChannel(Console& console) : console_{console} {}

  bool streams() const override { return true; }

  void send(std::string message, Urgency urgency) override {
    if (urgency == Urgency::essential || console_.out().backlog() <= client_backlog_bytes)
      return console_.print(std::move(message) + '\n');
    const bool first = held_.empty();
    held_.hold(std::move(message), urgency);
    if (first && !held_.empty())
      console_.out().when_below(client_backlog_bytes, [weak = weak_from_this()] {
        if (const auto self = weak.lock())
          for (const auto& news : self->held_.take())
            self->console_.print(news + '\n');
      });
  }

  void reply(ClientReply reply) override {
    if (!reply.text.empty())
      console_.print(reply.take_whole() + '\n', std::move(reply.receipt));
  }

private:
  Console& console_;
  HeldNews held_;
};

} // namespace

StdioMcpServer::StdioMcpServer(boost::asio::io_context& loop, Console& console, Host& host,
                               RoomId room, const Limits& limits)
    : loop_{loop}, console_{console}, limits_{limits}, input_{loop},
      channel_{std::make_shared<StdoutChannel>(console)}, session_{loop,
                                                                   host,
                                                                   std::move(room),
                                                                   {.standing = channel_}} {
  session_.set_limits(limits);
  read();
}

void StdioMcpServer::read() {
  // The room is about to refuse all past its limit, and reading must not outrun that.
  if (session_.pending() > limits_.pending_calls + requests_past_limit)
    return boost::asio::post(loop_, while_alive([this] { read(); }));
  input_.read([this](std::string_view bytes) { take(bytes); });
}

void StdioMcpServer::take(std::string_view bytes) {
  if (bytes.empty()) {
    end_line();
    session_.end_input();
    ended_ = true;
    return;
  }
  for (std::size_t end = 0; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    extend_line(bytes.substr(0, end));
    end_line();
  }
  extend_line(bytes);
  console_.out().when_below(client_backlog_bytes, while_alive([this] { read(); }));
}

void StdioMcpServer::extend_line(std::string_view piece) {
  if (!overflow_ && line_.size() + piece.size() > limits_.pending_bytes + request_envelope_bytes)
    overflow_.emplace().scan(std::exchange(line_, {}));
  if (overflow_)
    overflow_->scan(piece);
  else
    line_ += piece;
}

void StdioMcpServer::end_line() {
  if (overflow_)
    return refuse_line(over_limit(Errc::limit_exceeded, "the message is too large", limits_,
                                  &Limits::pending_bytes));
  if (trim(line_).empty())
    return line_.clear();
  // A copy, because the id of a line that does not parse is looked for in it.
  const auto message = Json::parse(line_, limits_.json_depth);
  if (!message)
    overflow_.emplace().scan(line_);
  line_ = std::string{};
  if (!message && message.error().code == Errc::limit_exceeded)
    return refuse_line(over_limit(Errc::limit_exceeded, "the message is nested too deeply", limits_,
                                  &Limits::json_depth));
  if (!message)
    return refuse_line(message.error());
  session_.receive(ClientMessage{*message}, channel_);
}

/// Text that is not JSON has no id that could be trusted.
void StdioMcpServer::refuse_line(const Error& cause) {
  const auto id = Json::parse(std::string{overflow_->asks()});
  overflow_.reset();
  const bool trusted = id && cause.code == Errc::limit_exceeded && is_id_or_token(*id);
  channel_->reply(mcp_answer::unreadable(cause, trusted ? *id : Json{}));
}

std::function<void()> StdioMcpServer::while_alive(std::function<void()> step) const {
  return [alive = std::weak_ptr{alive_}, step = std::move(step)] {
    if (!alive.expired())
      step();
  };
}

} // namespace roomhost
