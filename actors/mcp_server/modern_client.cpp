#include <roomhost/actors/mcp_server/modern_client.hpp>

#include <roomhost/actors/mcp_server/mirrored_headers.hpp>
#include <roomhost/actors/mcp_server/subscription.hpp>
#include <roomhost/messages/mcp/revisions.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

JsonArray modern_revisions() {
  JsonArray revisions;
  revisions.add(served::modern_revision);
  return revisions;
}

ClientReply header_refusal(JsonView id, const Error& cause) {
  return mcp_answer::modern_refusal(id, mcp_answer::Code::header_mismatch, cause.detail);
}

/// The checks that come before the method's, in the order that clients rely on.
std::optional<ClientReply> refusal_of_envelope(const ClientMessage& message,
                                               const ClientChannel& channel) {
  using mcp_answer::Code;
  if (!message.revision.is_string() || !message.capabilities.is_object())
    return mcp_answer::malformed(message.id, Code::invalid_params,
                                 "params._meta needs io.modelcontextprotocol/protocolVersion and "
                                 "io.modelcontextprotocol/clientCapabilities");
  if (channel.is_http())
    if (const auto same = check_mirrored_headers(message, channel); !same)
      return header_refusal(message.id, same.error());
  if (!message.revision.equals(served::modern_revision)) {
    JsonObject data;
    data.add("supported", modern_revisions()).add("requested", message.revision);
    return mcp_answer::modern_refusal(message.id, Code::unsupported_revision,
                                      "this revision is not served without initialize",
                                      data.json());
  }
  if (message.log_level.present() && !severity_named(message.log_level.string()))
    return mcp_answer::malformed(message.id, Code::invalid_params,
                                 "the logLevel must be one from debug to emergency");
  return std::nullopt;
}

ClientReply discovery(JsonView id) {
  JsonObject result;
  result.add("supportedVersions", modern_revisions());
  result.add("capabilities", mcp_answer::server_capabilities());
  return mcp_answer::modern_result(id, std::move(mcp_answer::add_cache_hints(result)));
}

} // namespace

void ModernClient::take_request(const ClientMessage& message, const ClientChannelPtr& channel) {
  if (auto refusal = refusal_of_envelope(message, *channel))
    return channel->reply(std::move(*refusal));
  const auto method = message.method.string();
  if (const auto relayed = method_named(method);
      relayed && relayed != Method::subscribe && relayed != Method::unsubscribe)
    call(*relayed, message, channel);
  else if (method == "tools/list")
    requests_.list_tools(message, channel, served::modern_revision);
  else if (method == "server/discover")
    channel->reply(discovery(message.id));
  else if (method == "subscriptions/listen")
    open_subscription(requests_, limits_, message, channel);
  else
    channel->reply(
        mcp_answer::modern_refusal(message.id, mcp_answer::Code::method_not_found,
                                   "in this revision a room has no method " + in_quotes(method)));
}

void ModernClient::call(Method method, const ClientMessage& message,
                        const ClientChannelPtr& channel) {
  auto call = calls_.prepare(method, message, *channel);
  if (!call)
    return channel->reply(
        mcp_answer::refusal(message.id, mcp_answer::Code::invalid_params, call.error().detail));
  const auto request =
      requests_.admit(RoomRequest::Kind::call, message, channel, served::modern_revision, method);
  // A parked call's arguments have been checked, and its retry must not wait for a next generation.
  if (method == Method::call_tool && channel->is_http() && !ModernCalls::resumes(message))
    if (const auto tools = tools_.lock();
        !tools || !check_mirrored_arguments(*tools, message, *channel))
      return call_after_listing(request, message, std::move(*call));
  calls_.run(request, message, std::move(*call));
}

/// Only the room's present list can prove a call's headers wrong.
void ModernClient::call_after_listing(const RoomRequestPtr& request, const ClientMessage& message,
                                      CallRequest call) {
  auto then = [this, weak = std::weak_ptr{request}, message,
               call = std::move(call)](const Result<ToolList>& tools) mutable {
    const auto wanted = weak.lock();
    if (!wanted)
      return;
    if (!tools) {
      wanted->end_span(tools.error());
      return requests_.finish(wanted, mcp_answer::outcome(wanted->asked, tools.error()));
    }
    tools_ = *tools;
    if (const auto same = check_mirrored_arguments(**tools, message, *wanted->channel); !same)
      return requests_.finish(wanted, header_refusal(message.id, same.error()));
    calls_.run(wanted, message, std::move(call));
  };
  request->operation =
      requests_.host().tools(requests_.room(), request->span.context(), std::move(then));
}

} // namespace roomhost
