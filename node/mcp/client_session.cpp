#include <roomhost/node/mcp/client_session.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/mcp/client_exchange.hpp>

#include <fmt/core.h>

#include <array>

namespace roomhost {
namespace {

using RefusalCode = mcp_answer::Code;

/// Newest first.
constexpr std::array<std::string_view, 4> served_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                           "2024-11-05"};
constexpr std::string_view batching_revision = "2025-03-26";
constexpr std::size_t most_batched_messages = 256;
/// The room limits calls itself.
constexpr std::size_t most_waiting_listings = 64;

bool is_id_or_token(JsonView value) {
  const auto text = value.text();
  return text.find_first_of("\"-0123456789") == 0;
}

JsonView id_to_answer(JsonView message) {
  const auto id = message["id"];
  return is_id_or_token(id) ? id : JsonView{};
}

/// What keeps this from being a JSON-RPC message, if anything.
std::optional<std::string_view> flaw_of_message(JsonView message) {
  if (!message["jsonrpc"].equals("2.0"))
    return R"(a message is an object with "jsonrpc": "2.0")";
  const auto method = message["method"];
  if (!method.present() && (message["result"].present() || message["error"].present()))
    return std::nullopt;
  if (!method.is_string())
    return "the method must be a string";
  if (const auto id = message["id"]; id.present() && !is_id_or_token(id))
    return "an id must be a string or a number";
  return std::nullopt;
}

std::optional<std::string> flaw_of_batch(std::size_t size, std::string_view revision) {
  if (revision != batching_revision)
    return fmt::format("only revision {} has batches", batching_revision);
  if (size == 0 || size > most_batched_messages)
    return fmt::format("a batch holds from 1 to {} messages", most_batched_messages);
  return std::nullopt;
}

} // namespace

bool serves_revision(std::string_view revision) {
  return std::find(served_revisions.begin(), served_revisions.end(), revision) !=
         served_revisions.end();
}

/// A request that waits for the room. Only the session owns it, so whatever finds it alive knows
/// that the session is too, and that it is still wanted.
struct ClientSession::Request {
  std::string id;
  bool is_listing = false;
  std::shared_ptr<Exchange> exchange;
  Operation operation;
};

std::shared_ptr<ClientSession> ClientSession::make(Host& host, RoomId room, Options options) {
  return std::make_shared<ClientSession>(Key{}, host, std::move(room), std::move(options));
}

ClientSession::ClientSession(Key, Host& host, RoomId room, Options options)
    : host_{host}, room_{std::move(room)}, options_{std::move(options)} {}

ClientSession::~ClientSession() {
  subscription_.cancel();
  for (const auto& [id, request] : requests_)
    request->operation.cancel();
}

ClientSession::Reply ClientSession::unreadable(const Error& cause, JsonView id) {
  const auto code =
      cause.code == Errc::limit_exceeded ? RefusalCode::invalid_request : RefusalCode::parse_error;
  return {.text = mcp_answer::refusal(is_id_or_token(id) ? id : JsonView{}, code, cause),
          .malformed = true};
}

Operation ClientSession::receive(const Json& message, Sink sink) {
  // A sink may drop the session.
  const auto self = shared_from_this();
  const bool batch = message.is_array();
  const auto messages = batch ? message.elements() : std::vector<JsonView>{message};
  const auto flaw = batch ? flaw_of_batch(messages.size(), revision_)
                          : std::optional<std::string>{flaw_of_message(message)};
  if (flaw) {
    sink.on_reply(
        {.text = mcp_answer::refusal(id_to_answer(message), RefusalCode::invalid_request, *flaw),
         .malformed = true});
    return {};
  }
  const auto exchange = std::make_shared<Exchange>(std::move(sink), messages.size(), batch);
  for (const auto& each : messages) {
    if (const auto its_flaw = batch ? flaw_of_message(each) : std::nullopt)
      exchange->refuse(id_to_answer(each), RefusalCode::invalid_request, *its_flaw);
    else
      take(message.share(each), exchange);
  }
  return Operation{[session = weak_from_this(), given_up = std::weak_ptr{exchange}] {
    if (const auto alive = session.lock())
      alive->cancel_all_of(given_up.lock());
  }};
}

void ClientSession::take(const Json& message, const std::shared_ptr<Exchange>& exchange) {
  const auto id = message["id"];
  const auto method = message["method"];
  const auto params = message.share(message["params"]);
  if (!id.present() || !method.present()) {
    if (method.equals("notifications/cancelled"))
      cancel_named(params["requestId"]);
    exchange->settle();
  } else if (options_.equal_ids == EqualIds::refuse && requests_.contains(id.text())) {
    exchange->refuse(id, RefusalCode::invalid_request, "a request with this id is still pending");
  } else if (method.equals("tools/call")) {
    call_tool(id, params, exchange);
  } else if (method.equals("tools/list")) {
    list_tools(id, params, exchange);
  } else if (method.equals("initialize")) {
    initialize(id, params, *exchange);
  } else if (method.equals("ping")) {
    exchange->settle(id, mcp_answer::pong(id));
  } else {
    exchange->refuse(id, RefusalCode::method_not_found,
                     "a room has no method " + in_quotes(method.string()));
  }
}

void ClientSession::initialize(JsonView id, JsonView params, Exchange& exchange) {
  const auto wanted = params["protocolVersion"];
  if (exchange.is_batch())
    return exchange.refuse(id, RefusalCode::invalid_request, "initialize cannot be in a batch");
  if (!wanted.is_string())
    return exchange.refuse(id, RefusalCode::invalid_params, "protocolVersion must be a string");
  if (revision_.empty())
    subscribe();
  const auto* known = std::find(served_revisions.begin(), served_revisions.end(), wanted.string());
  revision_ = known == served_revisions.end() ? served_revisions.front() : *known;
  exchange.settle(id, mcp_answer::initialized(id, revision_));
}

void ClientSession::subscribe() {
  const auto on_events = [session = weak_from_this()](const std::vector<Event>& events,
                                                      const std::function<void()>& more) {
    const auto may_have_changed = [](const Event& event) {
      return std::holds_alternative<event::ToolsChanged>(event.body) ||
             std::holds_alternative<event::Missed>(event.body);
    };
    const auto self = session.lock();
    if (self && std::any_of(events.begin(), events.end(), may_have_changed))
      self->options_.on_notification(mcp_answer::tools_changed());
    more();
  };
  subscription_ = host_.watch(
      {.room = room_, .on_events = on_events}, [session = weak_from_this()](const Result<void>&) {
        if (const auto self = session.lock(); self && self->options_.on_room_gone)
          self->options_.on_room_gone();
      });
}

void ClientSession::list_tools(JsonView id, JsonView params,
                               const std::shared_ptr<Exchange>& exchange) {
  if (!params["cursor"].missing() && !params["cursor"].equals(""))
    return exchange->refuse(id, RefusalCode::invalid_params, "all tools are on the first page");
  const auto waiting = std::count_if(requests_.begin(), requests_.end(),
                                     [](const auto& each) { return each.second->is_listing; });
  if (static_cast<std::size_t>(waiting) >= most_waiting_listings)
    return exchange->refuse(id, RefusalCode::internal_error,
                            fmt::format("at_capacity: {} listings are already waiting", waiting));
  const auto request = admit(id, exchange);
  request->is_listing = true;
  request->operation = host_.tools(room_, [this,
                                           asked = std::weak_ptr{request}](Result<ToolList> tools) {
    const auto wanted = asked.lock();
    if (!wanted)
      return;
    const JsonView its_id{wanted->id};
    finish(wanted, tools ? mcp_answer::tool_list(its_id, **tools)
                         : mcp_answer::refusal(its_id, RefusalCode::internal_error, tools.error()));
  });
}

void ClientSession::call_tool(JsonView id, const Json& params,
                              const std::shared_ptr<Exchange>& exchange) {
  const auto name = params["name"];
  const auto arguments = params["arguments"];
  if (!name.is_string())
    return exchange->refuse(id, RefusalCode::invalid_params, "the tool's name must be a string");
  if (!arguments.missing() && !arguments.is_object())
    return exchange->refuse(id, RefusalCode::invalid_params, "the arguments must be an object");

  const auto request = admit(id, exchange);
  const std::weak_ptr asked = request;
  CallRequest call{name.string(), arguments.missing() ? Json{} : params.share(arguments)};
  if (const auto token = params["_meta"]["progressToken"];
      is_id_or_token(token) && exchange->sink().on_progress)
    call.on_progress = [asked, token = std::string{token.text()}](const Json& progress) {
      if (const auto wanted = asked.lock())
        wanted->exchange->sink().on_progress(mcp_answer::progress(JsonView{token}, progress));
    };
  request->operation = host_.call(room_, std::move(call), [this, asked](Result<ToolResult> done) {
    const auto wanted = asked.lock();
    if (wanted && done)
      finish(wanted, mcp_answer::tool_result(JsonView{wanted->id}, done->result, revision_),
             std::move(done->receipt));
    else if (wanted)
      finish(wanted, mcp_answer::call_failure(JsonView{wanted->id}, done.error()));
  });
}

std::shared_ptr<ClientSession::Request>
ClientSession::admit(JsonView id, const std::shared_ptr<Exchange>& exchange) {
  auto request =
      std::make_shared<Request>(Request{.id = std::string{id.text()}, .exchange = exchange});
  requests_.emplace(request->id, request);
  return request;
}

void ClientSession::finish(const std::shared_ptr<Request>& request, std::string answer,
                           Receipt receipt) {
  const auto [first, last] = requests_.equal_range(request->id);
  const auto entry =
      std::find_if(first, last, [&](const auto& each) { return each.second == request; });
  if (entry == last)
    return;
  requests_.erase(entry);
  request->exchange->settle(JsonView{request->id}, std::move(answer), std::move(receipt));
}

void ClientSession::cancel_named(JsonView id) {
  if (requests_.count(id.text()) == 1)
    cancel(requests_.find(id.text())->second);
}

void ClientSession::cancel_all_of(const std::shared_ptr<Exchange>& exchange) {
  std::vector<std::shared_ptr<Request>> its_requests;
  for (const auto& [id, request] : requests_)
    if (request->exchange == exchange)
      its_requests.push_back(request);
  for (auto& request : its_requests)
    cancel(std::move(request));
}

void ClientSession::cancel(std::shared_ptr<Request> request) {
  request->operation.cancel();
  finish(request, {});
}

} // namespace roomhost
