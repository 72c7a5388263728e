#include <roomhost/actors/mcp_server/room_requests.hpp>

#include <roomhost/actors/spans.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

/// The room limits calls itself.
constexpr std::size_t most_waiting_listings = 256;

OpenSpan span_of(const ClientMessage& message, const ClientChannel& channel, const RoomId& room,
                 std::string_view revision) {
  const auto* http = channel.span();
  if (http == nullptr || !*http)
    return {};
  const auto id = message.id.is_string() ? message.id.string() : std::string{message.id.text()};
  return spans::begin_received(
      {*http->tracer(), room, http->context(), channel.names_tools()},
      {.method = message.method.string(), .name = message.name.string(), .request_id = id},
      message.meta, revision);
}

void end_span_with(OpenSpan& span, const ClientReply& reply) {
  if (reply.text.empty())
    return span.end(name_of(Errc::cancelled));
  const auto error = reply.large.present() ? JsonView{} : JsonView{reply.text}["error"];
  if (const auto code = error["code"].integer())
    return spans::end_mcp(span, *code);
  span.end();
}

} // namespace

void RoomRequest::end_span(const Result<ToolResult>& outcome) {
  if (span)
    outcome ? spans::end_mcp(span, outcome->result) : spans::end_mcp(span, outcome.error());
}

void RoomRequest::report(JsonView progress) const {
  if (!progress_token.empty())
    channel->send(mcp_answer::progress(JsonView{progress_token}, progress), Urgency::advisory);
}

RoomRequests::~RoomRequests() {
  for (const auto& each : requests_) {
    each.second->operation.cancel();
    each.second->span.end(name_of(Errc::cancelled));
  }
}

RoomRequestPtr RoomRequests::named(JsonView id) const {
  return requests_.count(id.text()) == 1 ? requests_.find(id.text())->second : nullptr;
}

RoomRequestPtr RoomRequests::waiting_on(const ClientChannel& channel) const {
  for (const auto& each : requests_)
    if (each.second->channel.get() == &channel)
      return each.second;
  return nullptr;
}

RoomRequestPtr RoomRequests::admit(RoomRequest::Kind kind, const ClientMessage& message,
                                   const ClientChannelPtr& channel, std::string_view revision,
                                   Method method) {
  auto request = std::make_shared<RoomRequest>();
  request->kind = kind;
  request->asked = {std::string{message.id.text()}, revision, method};
  if (method == Method::read_resource || method == Method::subscribe)
    request->asked.uri = message.uri.text();
  request->channel = channel;
  if (is_id_or_token(message.progress_token) && channel->streams())
    request->progress_token = message.progress_token.text();
  if (kind != RoomRequest::Kind::subscription)
    request->span = span_of(message, *channel, room_, revision);
  requests_.emplace(request->asked.id, request);
  ++counts_.at(static_cast<std::size_t>(kind));
  return request;
}

void RoomRequests::finish(const RoomRequestPtr& request, ClientReply reply) {
  const auto [first, last] = requests_.equal_range(request->asked.id);
  const auto entry =
      std::find_if(first, last, [&](const auto& each) { return each.second == request; });
  if (entry == last)
    return;
  requests_.erase(entry);
  --counts_.at(static_cast<std::size_t>(request->kind));
  if (request->span)
    end_span_with(request->span, reply);
  request->channel->reply(std::move(reply));
}

void RoomRequests::cancel(const RoomRequestPtr& request) {
  request->operation.cancel();
  finish(request, {});
}

void RoomRequests::list_tools(const ClientMessage& message, const ClientChannelPtr& channel,
                              std::string_view revision) {
  using mcp_answer::Code;
  if (const auto first = message.check_first_page(); !first)
    return channel->reply(
        mcp_answer::refusal(message.id, Code::invalid_params, first.error().detail));
  if (const auto waiting = count(RoomRequest::Kind::listing); waiting >= most_waiting_listings)
    return channel->reply(mcp_answer::refusal(
        message.id, Code::internal_error,
        Error{Errc::at_capacity, fmt::format("{} listings are already waiting", waiting), true}));
  const auto request = admit(RoomRequest::Kind::listing, message, channel, revision);
  request->operation =
      host_.tools(room_, request->span.context(),
                  [this, weak = std::weak_ptr{request}](const Result<ToolList>& tools) {
                    if (const auto wanted = weak.lock())
                      finish(wanted, mcp_answer::tool_list(wanted->asked, tools));
                  });
}

} // namespace roomhost
