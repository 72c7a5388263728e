#include <roomhost/testkit/fakes/server.hpp>

#include <roomhost/messages/json/writer.hpp>

namespace roomhost::testkit {

void FakeServer::send(Outgoing message) {
  const auto request = Json::trusted(std::move(message.text));
  const auto method = request["method"];
  const auto id = message.request;
  heard_.push_back(request);
  const auto crash = [this] { die(); };
  if (method.equals("tools/call")) {
    take_call(id, request);
  } else if (method.equals("initialize")) {
    const JsonView greeting{R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{}}})"};
    add_deed(
        name() + ": initialize", [=, this] { respond(id, "result", greeting); }, crash);
  } else if (method.equals("server/discover")) {
    const JsonView unknown{R"({"code":-32601,"message":"Method not found"})"};
    add_deed(
        name() + ": discover", [=, this] { respond(id, "error", unknown); }, crash);
  } else if (method.equals("tools/list")) {
    add_deed(
        name() + ": list", [=, this] { respond(id, "result", JsonView{listing()}); }, crash);
  }
}

void FakeServer::take_call(RequestId id, const Json& request) {
  const auto params = request["params"];
  const auto call = calls_.size();
  calls_.push_back({id, params["name"].string(), request.share(params["arguments"])});
  add_deed(
      name() + ": call " + calls_.back().tool,
      [this, call] {
        const auto text = JsonObject{}.add("type", "text").add("text", credential_);
        answer(call, JsonObject{}
                         .add("content", JsonArray{}.add(text))
                         .add("structuredContent", calls_[call].arguments)
                         .take());
      },
      [this, call] {
        const auto message = "could not run " + calls_[call].tool + " with " + credential_;
        const auto error = JsonObject{}.add("code", -32000).add("message", message).json();
        if (!std::exchange(calls_[call].answered, true))
          respond(calls_[call].id, "error", error);
      });
}

void FakeServer::withdraw(RequestId request, std::string notice) {
  const auto cancelled = Json::trusted(std::move(notice))["params"]["requestId"].integer();
  for (auto& call : calls_)
    if (call.id == request && cancelled == request.value)
      call.cancelled = true;
}

void FakeServer::progress(std::size_t call) {
  JsonObject params;
  params.add("progressToken", calls_.at(call).id).add("progress", 1).add("message", credential_);
  write(JsonObject{}.add("method", "notifications/progress").add("params", params).take());
}

void FakeServer::answer(std::size_t call, std::string_view result) {
  if (!std::exchange(calls_.at(call).answered, true))
    respond(calls_[call].id, "result", JsonView{result});
}

void FakeServer::refuse(std::size_t call, RequestFailed::Cause cause) {
  if (!std::exchange(calls_.at(call).answered, true))
    deliver(RequestFailed{calls_[call].id, cause, "refused the request"});
}

void FakeServer::announce_changed_tools() {
  write(R"({"jsonrpc":"2.0","method":"notifications/tools/list_changed"})");
}

void FakeServer::respond(RequestId id, std::string_view key, JsonView body) {
  write(JsonObject{}.add("jsonrpc", "2.0").add("id", id).add(key, body).take());
}

std::string FakeServer::listing() const {
  JsonArray tools;
  for (const auto& tool : *tools_)
    tools.add(JsonObject{}.add("name", tool).add("inputSchema", JsonView{R"({"type":"object"})"}));
  return JsonObject{}.add("tools", tools).take();
}

} // namespace roomhost::testkit
