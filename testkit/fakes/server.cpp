#include <roomhost/testkit/fakes/server.hpp>

#include <roomhost/messages/json/writer.hpp>

namespace roomhost::testkit {

void FakeServer::send(Outgoing message) {
  const auto request = Json::trusted(std::move(message.text));
  const auto method = request["method"];
  const auto id = message.request;
  heard_.push_back(request);
  const auto crash = [this] { die(); };
  if (!method.present()) {
    if (const auto asked = request["id"].integer();
        asked > 0 && *asked <= std::ssize(elicitations_))
      elicitations_[*asked - 1].answers.push_back(request);
  } else if (method.equals("tools/call") || method.equals("prompts/get") ||
             method.equals("resources/read") || method.equals("completion/complete")) {
    take_call(id, request);
  } else if (method.equals("prompts/list")) {
    take_list(id, request, "prompts", "name", &FakeOffer::prompts);
  } else if (method.equals("resources/list")) {
    take_list(id, request, "resources", "uri", &FakeOffer::resources);
  } else if (method.equals("resources/templates/list")) {
    take_list(id, request, "resourceTemplates", "uriTemplate", &FakeOffer::templates);
  } else if (method.equals("resources/subscribe") || method.equals("resources/unsubscribe")) {
    subscriptions_.erase(request["params"]["uri"].string());
    if (method.equals("resources/subscribe"))
      subscriptions_.insert(request["params"]["uri"].string());
    respond(id, "result", JsonView{"{}"});
  } else if (method.equals("initialize")) {
    add_action(
        name() + ": initialize", [=, this] { respond(id, "result", JsonView{greeting()}); }, crash);
  } else if (method.equals("subscriptions/listen")) {
    take_listen(id, request["params"]["notifications"]);
  } else if (method.equals("server/discover") && modern()) {
    add_action(
        name() + ": discover", [=, this] { respond(id, "result", JsonView{greeting()}); }, crash);
  } else if (method.equals("server/discover")) {
    const JsonView unknown{R"({"code":-32601,"message":"Method not found"})"};
    add_action(
        name() + ": discover", [=, this] { respond(id, "error", unknown); }, crash);
  } else if (method.equals("tools/list")) {
    add_action(
        name() + ": list", [=, this] { respond(id, "result", JsonView{listing()}); }, crash);
  }
}

void FakeServer::take_listen(RequestId id, JsonView wanted) {
  listen_ = id;
  subscriptions_.clear();
  for (const auto& uri : wanted["resourceSubscriptions"].elements())
    subscriptions_.insert(uri.string());
  notify("notifications/subscriptions/acknowledged", JsonObject{}.add("notifications", wanted));
}

void FakeServer::notify(std::string_view method, JsonObject params) {
  if (listen_)
    params.add("_meta", JsonObject{}.add("io.modelcontextprotocol/subscriptionId", listen_));
  write(JsonObject{}.add("jsonrpc", "2.0").add("method", method).add("params", params).take());
}

void FakeServer::take_call(RequestId id, const Json& request) {
  const auto params = request["params"];
  const auto call = calls_.size();
  const bool of_tool = request["method"].equals("tools/call");
  if (const auto answer = params["inputResponses"]["form"]; answer.present())
    elicitations_.at(std::stoull(params["requestState"].string()) - 1)
        .answers.push_back(JsonObject{}.add("result", answer).json());
  calls_.push_back({id, (of_tool ? params["name"] : request["method"]).string(),
                    request.share(of_tool ? params["arguments"] : params)});
  add_action(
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

void FakeServer::take_list(RequestId id, const Json& request, std::string member, std::string key,
                           std::optional<std::vector<std::string>> FakeOffer::*list) {
  const auto first = std::stoull('0' + request["params"]["cursor"].string());
  add_action(
      name() + ": list " + member,
      [=, this] {
        const auto keys = ((*offer_).*list).value_or(std::vector<std::string>{});
        JsonArray items;
        for (auto i = first; i < first + 2 && i < keys.size(); ++i)
          items.add(JsonObject{}.add(key, keys[i]));
        JsonObject page;
        page.add(member, items);
        if (first + 2 < keys.size())
          page.add("nextCursor", std::to_string(first + 2));
        respond(id, "result", page.json());
      },
      [this, id] { respond(id, "error", JsonView{R"({"code":-32000,"message":"no list"})"}); });
}

void FakeServer::withdraw(RequestId request, std::string notice) {
  // In the modern era over HTTP, closing a request's stream is the notice.
  const bool by_closing = modern() && notice.empty();
  const auto cancelled = Json::trusted(std::move(notice))["params"]["requestId"].integer();
  for (auto& call : calls_)
    if (call.id == request && (by_closing || cancelled == request.value))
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

void FakeServer::elicit(std::size_t call) {
  const JsonView form{R"({"type":"object","properties":{"word":{"type":"string"}}})"};
  JsonObject params;
  params.add("message", calls_.at(call).arguments.text()).add("requestedSchema", form);
  elicitations_.push_back({call});
  if (modern()) {
    const auto asked = JsonObject{}.add("method", "elicitation/create").add("params", params);
    return answer(call, JsonObject{}
                            .add("resultType", "input_required")
                            .add("requestState", std::to_string(elicitations_.size()))
                            .add("inputRequests", JsonObject{}.add("form", asked))
                            .take());
  }
  write(JsonObject{}
            .add("jsonrpc", "2.0")
            .add("id", elicitations_.size())
            .add("method", "elicitation/create")
            .add("params", params)
            .take());
}

void FakeServer::announce_update(std::string_view uri) {
  notify("notifications/resources/updated", JsonObject{}.add("uri", uri));
}

void FakeServer::announce_changed_tools() {
  notify("notifications/tools/list_changed", {});
}

void FakeServer::respond(RequestId id, std::string_view key, JsonView body) {
  write(JsonObject{}.add("jsonrpc", "2.0").add("id", id).add(key, body).take());
}

std::string FakeServer::greeting() const {
  JsonObject capabilities;
  capabilities.add("tools", JsonView{modern() ? R"({"listChanged":true})" : "{}"});
  if (offer_->prompts)
    capabilities.add("prompts", JsonObject{}).add("completions", JsonObject{});
  if (offer_->resources)
    capabilities.add("resources", JsonObject{}.add("subscribe", true));
  JsonObject greeting;
  if (modern())
    greeting.add("supportedVersions", JsonView{R"(["2026-07-28"])"});
  else
    greeting.add("protocolVersion", "2025-11-25");
  return greeting.add("capabilities", capabilities).take();
}

std::string FakeServer::listing() const {
  JsonArray tools;
  for (const auto& tool : offer_->tools) {
    JsonObject entry;
    entry.add("name", tool).add("inputSchema", JsonView{R"({"type":"object"})"});
    if (offer_->idempotent.contains(tool))
      entry.add("annotations", JsonObject{}.add("idempotentHint", true));
    tools.add(entry);
  }
  return JsonObject{}.add("tools", tools).take();
}

} // namespace roomhost::testkit
