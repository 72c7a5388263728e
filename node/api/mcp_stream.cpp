#include <roomhost/node/api/mcp_stream.hpp>

#include <roomhost/messages/limits.hpp>
#include <roomhost/messages/text.hpp>

#include <utility>

namespace roomhost::serve {
namespace {

/// A client with more than this to read is behind.
constexpr std::size_t most_unread_notices = 256 * kib;

httpd::Content content_of(ClientReply reply) {
  if (!reply.large.present())
    return {.text = std::move(reply.text), .keep = std::move(reply.receipt)};
  const auto kept = std::make_shared<const ClientReply>(std::move(reply));
  const std::string_view text = kept->text;
  return {std::string{text.substr(0, kept->large_at)}, kept->large.text(),
          text.substr(kept->large_at), kept};
}

httpd::Content event_of(ClientReply reply) {
  constexpr std::string_view opening = "event: message\ndata: ";
  reply.text.insert(0, opening).append("\n\n");
  reply.large_at += opening.size();
  return content_of(std::move(reply));
}

httpd::Content message_event(std::string message) {
  return event_of({std::move(message)});
}

} // namespace

void send_reply(httpd::Exchange& http, ClientReply reply) {
  if (http.streaming()) {
    if (!reply.text.empty())
      http.write(event_of(std::move(reply)));
    http.end_stream();
  } else if (reply.text.empty()) {
    http.respond(202, {}, {});
  } else {
    const auto status = reply.http_status;
    http.respond(status, "application/json", content_of(std::move(reply)));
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
    return http_->attempt([&] { http_->write(message_event(std::move(message))); });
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
  http_->attempt([&] { send_reply(*http_, std::move(reply)); });
}

void McpStream::release_news() {
  if (streams())
    for (const auto& message : held_.take())
      http_->write(message_event(message));
}

} // namespace roomhost::serve
