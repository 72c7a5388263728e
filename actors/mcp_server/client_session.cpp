#include <roomhost/actors/mcp_server/client_session.hpp>

#include <roomhost/actors/mcp_server/batch_channel.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t most_batched_messages = 256;

void refuse_as_invalid(ClientChannel& channel, JsonView id, std::string_view why) {
  channel.reply(mcp_answer::malformed(id, mcp_answer::Code::invalid_request, why));
}

} // namespace

ClientSession::ClientSession(boost::asio::io_context& loop, Host& host, RoomId room,
                             Options options)
    : equal_ids_{options.equal_ids}, requests_{host, std::move(room)},
      legacy_{requests_, std::move(options.standing), std::move(options.on_room_gone)},
      modern_{loop, requests_} {}

void ClientSession::receive(const ClientMessage& message, const ClientChannelPtr& channel) {
  if (message.json.is_array())
    take_batch(message.json, channel);
  else
    take(message, channel);
}

void ClientSession::take_batch(const Json& batch, const ClientChannelPtr& channel) {
  if (legacy_.revision() != served::batching_revision)
    return refuse_as_invalid(
        *channel, {}, fmt::format("only revision {} has batches", served::batching_revision));
  const auto elements = batch.elements();
  if (elements.empty() || elements.size() > most_batched_messages)
    return refuse_as_invalid(
        *channel, {}, fmt::format("a batch holds from 1 to {} messages", most_batched_messages));
  const ClientChannelPtr gathered = std::make_shared<BatchChannel>(channel, elements.size());
  for (const auto& element : elements) {
    const ClientMessage message{batch.share(element)};
    if (message.modern || message.method.equals("initialize"))
      refuse_as_invalid(*gathered, message.usable_id(), "this request cannot be in a batch");
    else
      take(message, gathered);
  }
}

void ClientSession::take(const ClientMessage& message, const ClientChannelPtr& channel) {
  if (const auto flaw = message.flaw())
    return refuse_as_invalid(*channel, message.usable_id(), *flaw);
  if (!message.is_request()) {
    if (!message.method.present())
      legacy_.take_response(message);
    // Modern clients over HTTP share a session, so one could name another's request.
    else if (message.method.equals("notifications/cancelled") &&
             !(message.modern && channel->is_http()))
      cancel(requests_.named(message.params["requestId"]));
    channel->reply({});
  } else if (equal_ids_ == EqualIds::refuse && requests_.has(message.id)) {
    refuse_as_invalid(*channel, message.id, "a request with this id is still pending");
  } else if (message.modern) {
    modern_.take_request(message, channel);
  } else {
    legacy_.take_request(message, channel);
  }
}

void ClientSession::cancel(const RoomRequestPtr& request) {
  if (!request)
    return;
  legacy_.withdraw_inputs(*request);
  requests_.cancel(request);
}

} // namespace roomhost
