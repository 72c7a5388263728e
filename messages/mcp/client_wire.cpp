#include <roomhost/messages/mcp/client_wire.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <array>

namespace roomhost::mcp {
namespace {

constexpr auto legacy_client_revisions = std::to_array<std::string_view>(
    {legacy_client_revision, "2025-06-18", "2025-03-26", "2024-11-05"});

constexpr int method_not_found = -32601;

constexpr std::string_view subscription_id_key = "io.modelcontextprotocol/subscriptionId";

bool lists_modern_revision(JsonView revisions) {
  const auto all = revisions.elements();
  return std::any_of(all.begin(), all.end(),
                     [](JsonView each) { return each.equals(modern_client_revision); });
}

Greeting greeting_with(Era era, std::string revision, JsonView capabilities) {
  const auto tools = capabilities["tools"];
  const auto prompts = capabilities["prompts"];
  const auto resources = capabilities["resources"];
  return {.era = era,
          .protocol_version = std::move(revision),
          .tools = !tools.missing(),
          .prompts = !prompts.missing(),
          .resources = !resources.missing(),
          .subscriptions = resources["subscribe"].is_true(),
          .completions = !capabilities["completions"].missing(),
          .logging = !capabilities["logging"].missing(),
          .tools_change = tools["listChanged"].is_true(),
          .prompts_change = prompts["listChanged"].is_true(),
          .resources_change = resources["listChanged"].is_true()};
}

void read_server_notification(const Json& message, JsonView method, JsonView params,
                              std::vector<ServerMessage>& out) {
  using Kind = Notice::Kind;
  if (method.equals("notifications/progress")) {
    out.emplace_back(Progress{own_request(params["progressToken"]), message.share(params)});
  } else if (method.equals("notifications/cancelled")) {
    const auto id = params["requestId"];
    out.emplace_back(ServerCancelled{message.share(id), own_request(id)});
  } else if (method.equals("notifications/subscriptions/acknowledged")) {
    out.emplace_back(ListenAcknowledged{own_request(params["_meta"][subscription_id_key])});
  } else if (const auto kind = notice_named(method.string())) {
    if (kind == Kind::tools_changed || kind == Kind::prompts_changed ||
        kind == Kind::resources_changed)
      out.emplace_back(Notice{*kind});
    else if (params.is_object())
      out.emplace_back(Notice{*kind, without_hop_fields(params)});
  }
}

void read_server_message(const Json& message, std::vector<ServerMessage>& out) {
  JsonView id;
  JsonView method;
  JsonView body;
  JsonView error;
  for (auto& [key, value] : message.members()) {
    if (key.equals("id"))
      id = std::move(value);
    else if (key.equals("method"))
      method = std::move(value);
    else if (key.equals("result") || key.equals("params"))
      body = std::move(value);
    else if (key.equals("error") && !value.missing())
      error = std::move(value);
  }
  if (!method.is_string()) {
    if (const auto request = own_request(id))
      out.emplace_back(Response{request, message.share(body), message.share(error)});
  } else if (id.missing()) {
    read_server_notification(message, method, body, out);
  } else if (method.equals("ping")) {
    out.emplace_back(Reply{result_line(id, JsonView{"{}"})});
  } else {
    out.emplace_back(InputWanted{message.share(id), method.string(),
                                 body.is_object() ? message.share(body) : Json::trusted("{}")});
  }
}

} // namespace

Result<Greeting> read_greeting(JsonView result) {
  const auto revision = result["protocolVersion"].string();
  if (revision.empty())
    return Error{Errc::server_failed, "answered initialize with no protocolVersion"};
  if (std::find(legacy_client_revisions.begin(), legacy_client_revisions.end(), revision) ==
      legacy_client_revisions.end())
    return Error{Errc::server_failed,
                 "speaks MCP revision " + in_quotes(revision) + ", which roomhost does not"};
  auto greeting = greeting_with(Era::legacy, revision, result["capabilities"]);
  // The oldest revision has completion, but no capability to declare it with.
  if (revision == legacy_client_revisions.back() && (greeting.prompts || greeting.resources))
    greeting.completions = true;
  return greeting;
}

Result<Greeting> read_discovery(JsonView result) {
  if (!lists_modern_revision(result["supportedVersions"]))
    return Error{Errc::server_failed, "answered server/discover without offering MCP revision " +
                                          std::string{modern_client_revision}};
  return greeting_with(Era::modern, std::string{modern_client_revision}, result["capabilities"]);
}

bool refuses_revision(JsonView error) {
  // Before 2026-07-28 the code alone was any server's to use.
  return error["code"].integer() == -32022 && error["data"]["supported"].is_array();
}

std::string_view older_revision_in(const Error& refusal, std::string_view asked) {
  // Some list them in `data`, some in the message, and some in a body that is not JSON-RPC.
  const auto& text = refusal.upstream.empty() ? refusal.detail : refusal.upstream;
  for (const auto revision : legacy_client_revisions)
    if (revision < asked && text.find(revision) != std::string::npos)
      return revision;
  return {};
}

RequestId own_request(JsonView id) {
  const auto digits = id.is_string() ? id.text().substr(1, id.text().size() - 2) : id.text();
  return {static_cast<std::uint64_t>(
      std::max<std::int64_t>(JsonView{digits}.integer().value_or(0), 0))};
}

bool method_is_unknown(const Error& error) {
  return JsonView{error.upstream}["code"].integer() == method_not_found;
}

bool offers_modern_revision(JsonView error) {
  return refuses_revision(error) && lists_modern_revision(error["data"]["supported"]);
}

std::vector<ServerMessage> read_server_messages(const Json& message) {
  std::vector<ServerMessage> messages;
  if (message.is_object())
    read_server_message(message, messages);
  for (const auto& element : message.elements())
    read_server_message(message.share(element), messages);
  return messages;
}

Json without_hop_fields(JsonView object) {
  JsonObject kept;
  for (const auto& member : object.members()) {
    const auto key = member.key;
    if (key.equals("ttlMs") || key.equals("cacheScope") ||
        (key.equals("resultType") && member.value.equals("complete")))
      continue;
    if (!key.equals("_meta")) {
      kept.add(member);
      continue;
    }
    JsonObject meta;
    for (const auto& entry : member.value.members())
      if (!entry.key.equals(subscription_id_key) &&
          !entry.key.equals("io.modelcontextprotocol/serverInfo"))
        meta.add(entry);
    if (const auto rest = meta.take(); rest != "{}")
      kept.add("_meta", JsonView{rest});
  }
  return kept.json();
}

std::string result_line(JsonView id, JsonView result) {
  return JsonObject{}.add("jsonrpc", "2.0").add("id", id).add("result", result).take();
}

std::string error_line(JsonView id, const Error& error) {
  auto object = Json::parse(error.upstream);
  if (!object || !object->is_object())
    object = JsonObject{}
                 .add("code", error.code == Errc::not_found ? method_not_found : -32603)
                 .add("message", error.detail)
                 .json();
  return JsonObject{}.add("jsonrpc", "2.0").add("id", id).add("error", *object).take();
}

} // namespace roomhost::mcp
