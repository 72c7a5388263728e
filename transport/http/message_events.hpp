#pragma once

#include <roomhost/messages/sse_parser.hpp>
#include <roomhost/transport/inbox.hpp>
#include <roomhost/transport/message_buffer.hpp>

namespace roomhost {

/// Whether `message` is the response to `request`.
bool responds_to(JsonView message, RequestId request);

/// Adds the `message` events of one stream to an inbox, and watches for one request's response.
class MessageEvents : public SseConsumer {
public:
  MessageEvents(const ChannelOptions& options, Inbox& inbox, RequestId awaited = {})
      : message_{options}, inbox_{inbox}, awaited_{awaited} {}

  void on_data(std::string_view piece) override { message_.append(piece); }
  void on_event(std::string_view type) override;

  bool answered() const { return answered_; }
  /// Why a message that named no request was thrown away. It may have been the response.
  std::optional<Unreadable::Cause> lost() const { return lost_; }

private:
  MessageBuffer message_;
  Inbox& inbox_;
  RequestId awaited_;
  bool answered_ = false;
  std::optional<Unreadable::Cause> lost_;
};

} // namespace roomhost
