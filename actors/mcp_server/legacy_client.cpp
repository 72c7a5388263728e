#include <roomhost/actors/mcp_server/legacy_client.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t most_remembered_elicitations = 64;

ClientReply invalid_legacy_params(const ClientMessage& message, std::string_view why) {
  return mcp_answer::refusal(message.id, mcp_answer::Code::invalid_params, why);
}

Error client_cannot_be_asked() {
  return {Errc::unavailable, "the client can no longer be asked during this call"};
}

} // namespace

LegacyClient::LegacyClient(RoomRequests& requests, ClientChannelPtr standing,
                           std::function<void()> on_room_gone)
    : requests_{requests}, standing_{std::move(standing)}, on_room_gone_{std::move(on_room_gone)},
      context_{std::make_shared<CallContext>(CallContext{.client = new_client_id()})} {}

// -- Requests -------------------------------------------------------------------------------------

void LegacyClient::take_request(const ClientMessage& message, const ClientChannelPtr& channel) {
  const auto method = message.method.string();
  if (const auto relayed = method_named(method))
    call(*relayed, message, channel);
  else if (method == "tools/list")
    requests_.list_tools(message, channel, revision_);
  else if (method == "initialize")
    channel->reply(initialize(message));
  else if (method == "ping")
    channel->reply(mcp_answer::response(message.id, "result", JsonObject{}));
  else if (method == "logging/setLevel")
    channel->reply(set_level(message));
  else
    channel->reply(mcp_answer::refusal(message.id, mcp_answer::Code::method_not_found,
                                       "a room has no method " + in_quotes(method)));
}

ClientReply LegacyClient::initialize(const ClientMessage& message) {
  const auto wanted = message.params["protocolVersion"];
  if (!wanted.is_string())
    return invalid_legacy_params(message, "protocolVersion must be a string");
  const auto capabilities = relayed_capabilities(message.params["capabilities"]);
  if (!capabilities)
    return invalid_legacy_params(message, capabilities.error().detail);
  revision_ = served::negotiated(wanted.string());
  context_ = std::make_shared<CallContext>(
      CallContext{.client = context_->client, .capabilities = *capabilities, .takes_logs = true});
  if (!std::exchange(initialized_, true))
    listen();
  JsonObject result;
  result.add("protocolVersion", revision_).add("capabilities", mcp_answer::server_capabilities());
  return mcp_answer::response(message.id, "result",
                              result.add("serverInfo", mcp_answer::server_info()));
}

ClientReply LegacyClient::set_level(const ClientMessage& message) {
  const auto level = severity_named(message.params["level"].string());
  if (!level)
    return invalid_legacy_params(message, "the level must be one from debug to emergency");
  auto context = std::make_shared<CallContext>(*context_);
  context->takes_logs = true;
  context->log_level = level;
  context_ = std::move(context);
  return mcp_answer::response(message.id, "result", JsonObject{});
}

void LegacyClient::call(Method method, const ClientMessage& message,
                        const ClientChannelPtr& channel) {
  auto call = message.call(method);
  auto meta = message.onward_meta(*channel);
  if (!call || !meta)
    return channel->reply(
        invalid_legacy_params(message, (call ? meta.error() : call.error()).detail));
  call->context = context_;
  if (meta->present()) {
    auto own = std::make_shared<CallContext>(*context_);
    own->meta = std::move(*meta);
    call->context = std::move(own);
  }

  const auto request =
      requests_.admit(RoomRequest::Kind::call, message, channel, revision_, method);
  call->trace = request->span.context();
  const std::weak_ptr weak = request;
  if (!request->progress_token.empty())
    call->on_progress = [weak](const Json& progress) {
      if (const auto wanted = weak.lock())
        wanted->report(progress);
    };
  call->on_aside = [this, weak](Aside aside) {
    if (const auto wanted = weak.lock())
      hear(*wanted, std::move(aside));
  };
  request->operation = requests_.host().call(requests_.room(), std::move(*call),
                                             [this, weak](Result<ToolResult> done) {
                                               if (const auto wanted = weak.lock())
                                                 end_call(wanted, std::move(done));
                                             });
}

void LegacyClient::end_call(const RoomRequestPtr& call, Result<ToolResult> done) {
  withdraw_inputs(*call);
  call->end_span(done);
  if (!done)
    for (const auto& each : JsonView{done.error().upstream}["data"]["elicitations"].elements())
      expect_completion(each["elicitationId"]);
  requests_.finish(call, mcp_answer::outcome(call->asked, std::move(done)));
}

// -- What servers ask of the client ---------------------------------------------------------------

void LegacyClient::hear(const RoomRequest& call, Aside aside) {
  if (auto* input = std::get_if<InputRequest>(&aside))
    ask(call, std::move(*input));
  else if (const auto* withdrawn = std::get_if<InputWithdrawn>(&aside))
    withdraw_inputs(call, withdrawn->id);
  else if (const auto* notice = std::get_if<Notice>(&aside))
    pass_on(*notice, call.channel->streams() ? *call.channel : *standing_);
}

void LegacyClient::ask(const RoomRequest& call, InputRequest input) {
  if (!answers_ || !call.channel->streams())
    return input.answer(client_cannot_be_asked());
  // A string, because a transport numbers its own pings.
  auto id = fmt::format(R"("input-{}")", ++inputs_asked_);
  if (const auto elicitation = input.params["elicitationId"]; elicitation.is_string())
    expect_completion(elicitation);
  call.channel->send(mcp_answer::request(JsonView{id}, input.method, input.params),
                     Urgency::essential);
  inputs_.emplace(std::move(id), OpenInput{&call, input.id, std::move(input.answer)});
}

void LegacyClient::take_response(const ClientMessage& message) {
  const auto open = inputs_.find(message.id.text());
  if (open == inputs_.end())
    return;
  const auto answer = std::move(inputs_.extract(open).mapped().answer);
  if (message.result.is_object())
    answer(message.json.share(message.result));
  else if (message.error["code"].integer() && message.error["message"].is_string())
    answer(Error{Errc::forbidden, "the client refused", false, std::string{message.error.text()}});
  else
    answer(Error{Errc::invalid_request, "the client's answer is neither a result nor an error"});
}

void LegacyClient::withdraw_inputs(const RoomRequest& call, std::optional<InputId> only) {
  std::erase_if(inputs_, [&](const auto& open) {
    if (open.second.call != &call || (only && open.second.id != *only))
      return false;
    const auto params = JsonObject{}.add("requestId", JsonView{open.first}).json();
    call.channel->send(mcp_answer::notification("notifications/cancelled", params),
                       Urgency::essential);
    return true;
  });
}

void LegacyClient::refuse_inputs() {
  answers_ = false;
  for (const auto& open : std::exchange(inputs_, {}))
    open.second.answer(client_cannot_be_asked());
}

// -- Notifications --------------------------------------------------------------------------------

void LegacyClient::listen() {
  const std::weak_ptr alive = alive_;
  auto on_notice = [alive](const Notice& notice) {
    if (const auto self = alive.lock())
      (*self)->pass_on(notice, *(*self)->standing_);
  };
  listening_ = requests_.host().listen(
      {requests_.room(), context_->client, std::move(on_notice)}, [alive](const Result<void>&) {
        if (const auto self = alive.lock(); self && (*self)->on_room_gone_)
          (*self)->on_room_gone_();
      });
}

void LegacyClient::expect_completion(JsonView elicitation_id) {
  if (elicitations_.size() == most_remembered_elicitations)
    elicitations_.pop_front();
  elicitations_.push_back(sha256_hex(elicitation_id.string()));
}

void LegacyClient::pass_on(const Notice& notice, ClientChannel& channel) {
  if (notice.kind == Notice::Kind::log &&
      !mcp_answer::reaches(notice.params, context_->log_level.value_or(Severity::debug)))
    return;
  if (notice.kind == Notice::Kind::elicitation_complete &&
      std::erase(elicitations_, sha256_hex(notice.params["elicitationId"].string())) == 0)
    return;
  channel.send(mcp_answer::notification(name_of(notice.kind), notice.params),
               mcp_answer::urgency_of(notice.kind));
}

} // namespace roomhost
