#include <roomhost/testkit/fakes/acp_agent.hpp>

#include <roomhost/messages/functions.hpp>

#include <fmt/core.h>

namespace roomhost::testkit {
namespace {

constexpr std::string_view listing_id = "list tools";

constexpr std::string_view acp_capabilities =
    R"({"loadSession":true,"promptCapabilities":{"image":true},"mcpCapabilities":{"http":true}})";
constexpr std::string_view permission_options =
    R"([{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}])";

JsonObject rpc_message() {
  return JsonObject{}.add("jsonrpc", "2.0");
}

JsonObject chunk_of(std::string_view text) {
  return JsonObject{}.add("content", JsonObject{}.add("type", "text").add("text", text));
}

} // namespace

void FakeAcpAgent::connect(const std::shared_ptr<FakeEndpoint>& endpoint) {
  endpoint_ = endpoint;
  if (endpoint)
    endpoint->on_message = [self = shared_from_this(), this](Outgoing message) {
      take_tool_message(std::move(message));
    };
}

// -- ACP ------------------------------------------------------------------------------------------

void FakeAcpAgent::send(Outgoing message) {
  const auto line = Json::trusted(std::move(message.text));
  if (on_line)
    on_line(line);
  if (line["method"].present())
    take_request(line["method"].string(), line);
  else
    take_permit(line);
}

void FakeAcpAgent::take_request(const std::string& method, const Json& request) {
  if (method == "initialize") {
    JsonObject greeting;
    greeting.add("protocolVersion", 1).add("agentCapabilities", JsonView{acp_capabilities});
    greeting.add("_meta", JsonView{R"({"steering":{"supported":true}})"});
    add_action(
        "agent: start", [=, this] { respond(request, greeting); }, [this] { die(); });
  } else if (method == "session/new" || method == "session/load") {
    session_ = request["params"]["sessionId"].string();
    add_action(
        "agent: open session", [=, this] { open_session(request); },
        [=, this] { refuse(request, "no such session"); });
  } else if (method == "session/prompt") {
    begin_run(request);
  } else if (method == "session/cancel") {
    add_action(
        "agent: abort",
        [this, run = runs_] {
          if (run == runs_)
            end_run("cancelled");
        },
        [this] { die(); });
  } else if (method == "_session/steering") {
    respond(request, JsonObject{}.add("outcome", running_ ? "injected" : "promptRequired"));
  } else {
    refuse(request, "Method not found");
  }
}

void FakeAcpAgent::open_session(const Json& request) {
  if (session_.empty())
    session_ = fmt::format("session-{}", owner().generation.value);
  respond(request, JsonObject{}.add("sessionId", session_));
  list_tools();
}

void FakeAcpAgent::begin_run(const Json& request) {
  prompts_.push_back(request["params"]["prompt"].elements().at(0)["text"].string());
  prompt_ = request;
  running_ = true;
  const auto end_with = [this, run = ++runs_](const char* stop_reason) {
    return [=, this] {
      if (run == runs_)
        end_run(stop_reason);
    };
  };
  add_action("agent: finish", end_with("end_turn"), end_with(""));
}

/// Like the real ones, it does not tell the endpoint of the calls that it leaves.
void FakeAcpAgent::end_run(std::string_view stop_reason) {
  if (!std::exchange(running_, false))
    return;
  open_calls_.clear();
  for (const auto& [request, id] : requests_)
    if (id != listing_id)
      given_up_.insert(request);
  if (stop_reason.empty())
    refuse(prompt_, "the model failed");
  else
    respond(prompt_, JsonObject{}.add("stopReason", stop_reason));
}

void FakeAcpAgent::replay_prompt(std::string_view text) {
  update("user_message_chunk", chunk_of(text));
}

void FakeAcpAgent::say(std::string_view text) {
  update("agent_message_chunk", chunk_of(text));
}

void FakeAcpAgent::think(std::string_view text) {
  update("agent_thought_chunk", chunk_of(text));
}

void FakeAcpAgent::begin_use(const std::string& id, std::string_view tool,
                             std::string_view arguments) {
  JsonObject call;
  call.add("toolCallId", id).add("name", tool).add("rawInput", JsonView{arguments});
  call.add("kind", tool == "Read" ? "read" : "execute").add("status", "pending");
  update("tool_call", call);
  JsonObject params;
  params.add("sessionId", session_).add("toolCall", call);
  params.add("options", JsonView{permission_options});
  auto request = rpc_message().add("id", id).add("method", "session/request_permission");
  write(request.add("params", params).take());
}

void FakeAcpAgent::take_permit(const Json& response) {
  const bool allowed = response["result"]["outcome"]["optionId"].equals("yes");
  const auto id = response["id"].string();
  permits_.push_back({id, JsonObject{}.add("allowed", allowed).json()});
  if (!allowed)
    finish_use(id, error_result("refused"));
}

void FakeAcpAgent::finish_use(const std::string& id, const Json& result) {
  JsonObject call;
  call.add("toolCallId", id).add("status", result["isError"].is_true() ? "failed" : "completed");
  update("tool_call_update", call.add("rawOutput", result_text(result)));
}

void FakeAcpAgent::respond(JsonView request, const JsonObject& result) {
  write(rpc_message().add("id", request["id"]).add("result", result).take());
}

void FakeAcpAgent::refuse(JsonView request, std::string_view why) {
  const auto error = JsonObject{}.add("code", -32603).add("message", why);
  write(rpc_message().add("id", request["id"]).add("error", error).take());
}

void FakeAcpAgent::update(std::string_view type, JsonObject fields) {
  JsonObject params;
  params.add("sessionId", session_).add("update", fields.add("sessionUpdate", type));
  write(rpc_message().add("method", "session/update").add("params", params).take());
}

// -- MCP ------------------------------------------------------------------------------------------

void FakeAcpAgent::list_tools() {
  add_action(
      "agent: list tools", [this] { ask_endpoint(std::string{listing_id}, "tools/list", {}); },
      [] {});
}

void FakeAcpAgent::begin_call(const std::string& id, std::string_view tool,
                              std::string_view arguments) {
  if (tool.starts_with("mcp__"))
    tool.remove_prefix(5);
  JsonObject params;
  params.add("name", tool).add("arguments", JsonView{arguments});
  ask_endpoint(id, "tools/call", params.add("_meta", JsonObject{}.add("progressToken", id)));
}

void FakeAcpAgent::cancel(const std::string& id) {
  open_calls_.erase(id);
  for (const auto& [request, its_id] : requests_)
    if (its_id == id)
      given_up_.insert(request);
  auto notice = rpc_message().add("method", "notifications/cancelled");
  if (const auto endpoint = endpoint_.lock(); endpoint && alive())
    endpoint->deliver(notice.add("params", JsonObject{}.add("requestId", id)).json());
}

void FakeAcpAgent::ask_endpoint(const std::string& id, std::string_view method,
                                const JsonObject& params) {
  const auto endpoint = endpoint_.lock();
  if (!endpoint || !alive())
    return;
  requests_[++last_request_] = id;
  auto request = rpc_message().add("id", id).add("method", method);
  endpoint->deliver(Related{last_request_, request.add("params", params).json()});
}

void FakeAcpAgent::take_tool_message(Outgoing message) {
  if (!message.request)
    return list_tools();
  const auto open = requests_.find(message.request);
  const auto line = Json::trusted(std::move(message.text));
  if (open == requests_.end() || (line["id"].present() && !line["id"].equals(open->second))) {
    ++stray_messages_;
    return;
  }
  const auto id = open->second;
  if (message.role == Outgoing::Role::advisory)
    return updates_.push_back({id, line.share(line["params"])});
  requests_.erase(open);
  if (id == listing_id) {
    tools_.clear();
    for (const auto& tool : line["result"]["tools"].elements())
      tools_.push_back(tool["name"].string());
  } else if (given_up_.erase(message.request) == 0) {
    add_action(
        "agent: take result",
        [this, id, line, receipt = std::move(message.receipt)] {
          results_.push_back({id, line.share(line["result"])});
          open_calls_.erase(id);
        },
        [this] { die(); });
  }
}

} // namespace roomhost::testkit
