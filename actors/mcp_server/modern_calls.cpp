#include <roomhost/actors/mcp_server/modern_calls.hpp>

#include <roomhost/actors/mcp_server/rounds.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>

namespace roomhost {
namespace {

/// The room limits the parked calls that still run.
constexpr std::size_t most_parked_outcomes = 256;
/// A parked result that is larger keeps its place among the room's buffered results.
constexpr std::size_t most_unreceipted_bytes = 16 * kib;

bool has_rounds(Method method) {
  return method == Method::call_tool || method == Method::get_prompt ||
         method == Method::read_resource;
}

std::string key_of_input(InputId id) {
  return "input-" + std::to_string(id.value);
}

Result<void> check_round(const ClientMessage& message) {
  if (!message.request_state.missing() && !message.request_state.is_string())
    return Error{Errc::invalid_request, "the requestState must be a string"};
  const auto answers = message.input_responses.members();
  if ((!message.input_responses.missing() && !message.input_responses.is_object()) ||
      !std::all_of(answers.begin(), answers.end(),
                   [](const JsonMember& answer) { return answer.value.is_object(); }))
    return Error{Errc::invalid_request, "the inputResponses must be an object of objects"};
  return {};
}

} // namespace

/// Belongs to the request that waits for it, or else to the parked calls. Dropping it cancels it.
struct ModernCalls::Call {
  explicit Call(const CallRequest& asked)
      : method{asked.method}, tool{asked.tool}, arguments{asked.arguments}, context{asked.context} {
  }
  ~Call() {
    if (!ended)
      operation.cancel();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  Method method;
  std::string tool;
  Json arguments;
  /// Of the latest request.
  std::shared_ptr<const CallContext> context;
  std::weak_ptr<RoomRequest> request;
  Operation operation;
  /// What the server still waits for, by the key that the client is asked under.
  std::map<std::string, InputRequest> inputs;
  std::optional<Result<ToolResult>> ended;
  std::optional<boost::asio::steady_timer> expiry;
};

Result<CallRequest> ModernCalls::prepare(Method method, const ClientMessage& message,
                                         const ClientChannel& channel) const {
  auto call = message.call(method);
  if (!call)
    return call;
  auto meta = message.onward_meta(channel);
  auto capabilities = relayed_capabilities(has_rounds(method) ? message.capabilities : JsonView{});
  if (!meta || !capabilities)
    return meta ? capabilities.error() : meta.error();
  auto context = std::make_shared<CallContext>();
  context->client = channel.is_http() ? ClientId{} : client_;
  context->capabilities = std::move(*capabilities);
  context->log_level = severity_named(message.log_level.string());
  context->takes_logs = context->log_level && channel.streams();
  context->meta = std::move(*meta);
  if (has_rounds(method)) {
    if (auto valid = check_round(message); !valid)
      return valid.error();
    context->plays_rounds = true;
    if (!message.input_responses.missing())
      context->input_responses = message.json.share(message.input_responses);
    if (!message.request_state.missing())
      context->request_state = rounds::servers_state(message.json.share(message.request_state));
  }
  call->context = std::move(context);
  return call;
}

bool ModernCalls::resumes(const ClientMessage& message) {
  return rounds::is_parked_state(message.request_state);
}

void ModernCalls::run(const RoomRequestPtr& request, const ClientMessage& message,
                      CallRequest asked) {
  if (resumes(message))
    return resume(request, message, asked);
  const auto call = std::make_shared<Call>(asked);
  call->request = request;
  request->work = call;
  asked.trace = request->span.context();
  const std::weak_ptr weak = call;
  if (!request->progress_token.empty())
    asked.on_progress = [weak](const Json& progress) {
      if (const auto live = weak.lock())
        if (const auto waiting = live->request.lock())
          waiting->report(progress);
    };
  asked.on_aside = [this, weak](Aside aside) {
    if (const auto live = weak.lock())
      hear(live, std::move(aside));
  };
  auto on_end = [this, weak](Result<ToolResult> done) {
    const auto live = weak.lock();
    if (!live)
      return;
    if (done && live->request.expired() && done->result.text().size() <= most_unreceipted_bytes)
      done->receipt = nullptr;
    live->ended = std::move(done);
    advance(live);
  };
  call->operation = requests_.host().call(requests_.room(), std::move(asked), std::move(on_end));
}

void ModernCalls::resume(const RoomRequestPtr& request, const ClientMessage& message,
                         const CallRequest& asked) {
  const auto refuse = [&](std::string_view why) {
    requests_.finish(request,
                     mcp_answer::refusal(message.id, mcp_answer::Code::invalid_params, why));
  };
  const auto parked = parked_.find(message.request_state.string());
  if (parked == parked_.end())
    return refuse("the requestState is unknown, used or expired; its call may have run in part");
  const auto call = parked->second;
  if (call->method != asked.method || call->tool != asked.tool ||
      !rounds::same_value(call->arguments, asked.arguments))
    return refuse("the requestState belongs to another request");
  parked_.erase(parked);
  call->expiry.reset();
  call->context = asked.context;
  call->request = request;
  request->work = call;
  for (const auto& answer : message.input_responses.members())
    if (const auto input = call->inputs.extract(answer.key.string()))
      input.mapped().answer(message.json.share(answer.value));
  advance(call);
}

void ModernCalls::hear(const CallPtr& call, Aside aside) {
  if (auto* input = std::get_if<InputRequest>(&aside)) {
    const auto key = key_of_input(input->id);
    call->inputs.emplace(key, std::move(*input));
    advance(call);
  } else if (const auto* withdrawn = std::get_if<InputWithdrawn>(&aside)) {
    call->inputs.erase(key_of_input(withdrawn->id));
  } else if (const auto* notice = std::get_if<Notice>(&aside)) {
    const auto request = call->request.lock();
    const auto& context = *call->context;
    if (request && notice->kind == Notice::Kind::log && context.takes_logs &&
        mcp_answer::reaches(notice->params, context.log_level.value_or(Severity::debug)))
      request->channel->send(mcp_answer::notification(name_of(notice->kind), notice->params),
                             Urgency::advisory);
  }
}

/// Ends the request that waits, if there is one and there is something to tell it.
void ModernCalls::advance(const CallPtr& call) {
  const auto request = call->request.lock();
  if (!request || (!call->ended && call->inputs.empty()))
    return;
  call->request.reset();
  request->work = nullptr;
  if (call->ended)
    request->end_span(*call->ended);
  const auto& asked = request->asked;
  requests_.finish(
      request, call->ended
                   ? rounds::outcome(asked, call->context->capabilities, std::move(*call->ended))
                   : rounds::input_required(JsonView{asked.id}, call->inputs, park(call)));
}

std::string ModernCalls::park(const CallPtr& call) {
  evicted();
  auto state = rounds::new_parked_state();
  parked_.emplace(state, call);
  call->expiry.emplace(loop_, limits_.question_timeout)
      .async_wait([this, weak = std::weak_ptr{call}, state](boost::system::error_code cancelled) {
        if (!cancelled && !weak.expired())
          parked_.erase(state);
      });
  return state;
}

/// Forgets the oldest outcome that nobody came back for.
void ModernCalls::evicted() {
  if (parked_.size() < limits_.pending_calls + most_parked_outcomes)
    return;
  const auto worth = [](const auto& parked) {
    return std::pair{!parked.second->ended, parked.second->expiry->expiry()};
  };
  parked_.erase(
      std::min_element(parked_.begin(), parked_.end(), [&](const auto& one, const auto& other) {
        return worth(one) < worth(other);
      }));
}

} // namespace roomhost
