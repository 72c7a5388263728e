#include <roomhost/node/api/mcp_stream.hpp>

#include <roomhost/messages/limits.hpp>
#include <roomhost/messages/text.hpp>

#include <utility>

namespace roomhost::serve {
namespace {

/// A client with more than this to read is behind.
constexpr std::size_t most_unread_notices = 256 * kib;

httpd::Content message_event(std::string message, Receipt receipt = {}) {
  const auto kept = std::make_shared<const std::pair<std::string, Receipt>>(std::move(message),
                                                                            std::move(receipt));
  return {"event: message\ndata: ", kept->first, "\n\n", kept};
}

} // namespace

void send_reply(httpd::Exchange& http, ClientReply reply) {
  if (http.streaming()) {
    if (!reply.text.empty())
      http.write(message_event(std::move(reply.text), std::move(reply.receipt)));
    http.end_stream();
  } else if (reply.text.empty()) {
    http.respond(202, {}, {});
  } else {
    http.respond(reply.http_status, "application/json",
                 {.text = std::move(reply.text), .keep = std::move(reply.receipt)});
  }
}

McpStream::~McpStream() {
  if (!http_ || http_->over())
    return;
  if (replied_)
    http_->refuse({Errc::not_found, "the MCP session ended; its calls may have run"});
  else
    http_->refuse({Errc::unavailable, "the room is no longer served here; the call may have run"});
}

void McpStream::attach(const httpd::ExchangePtr& http) {
  if (const auto earlier = std::exchange(http_, http))
    earlier->end_stream();
  http_->open_stream();
  release_news();
}

bool McpStream::streams() const {
  return http_ && !http_->over() &&
         (http_->streaming() ||
          to_lower(http_->header("Accept")).find("text/event-stream") != std::string::npos);
}

void McpStream::send(std::string message, Urgency urgency) {
  if (!streams()) {
    if (urgency != Urgency::essential)
      held_.hold(std::move(message), urgency);
    return;
  }
  http_->open_stream();
  if (urgency == Urgency::essential || http_->backlog() <= most_unread_notices)
    return http_->write(message_event(std::move(message)));
  const bool first = held_.empty();
  held_.hold(std::move(message), urgency);
  // A comment, which leaves once the client has caught up.
  if (first && !held_.empty())
    http_->write({":\n\n"}, [weak = weak_from_this()] {
      if (const auto self = weak.lock())
        self->release_news();
    });
}

void McpStream::reply(ClientReply reply) {
  if (replied_)
    *replied_ = Clock::now();
  send_reply(*http_, std::move(reply));
}

void McpStream::release_news() {
  if (streams())
    for (const auto& message : held_.take())
      http_->write(message_event(message));
}

} // namespace roomhost::serve
