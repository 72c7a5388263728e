#include <roomhost/transport/http/message_events.hpp>

#include <roomhost/messages/mcp/client_wire.hpp>

namespace roomhost {

bool responds_to(JsonView message, RequestId request) {
  return request && mcp::own_request(message["id"]) == request && !message["method"].present();
}

void MessageEvents::on_event(std::string_view type) {
  auto item = message_.finish();
  if (!item || type != "message")
    return;
  if (const auto* message = std::get_if<Json>(&*item)) {
    if (responds_to(*message, awaited_))
      answered_ = true;
    else if (awaited_ && (*message)["method"].present())
      return inbox_.add(Related{awaited_, *message});
  } else if (const auto& unreadable = std::get<Unreadable>(*item); !unreadable.answers) {
    lost_ = unreadable.cause;
  } else {
    answered_ = answered_ || unreadable.answers == awaited_;
  }
  inbox_.add(std::move(*item));
}

} // namespace roomhost
