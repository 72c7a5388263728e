#include <roomhost/actors/mcp_server/client_message.hpp>

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/actors/mcp_server/client_channel.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/mcp/revisions.hpp>

#include <fmt/core.h>

#include <span>

namespace roomhost {
namespace {

/// For `_meta` and for capabilities, which the room's limit on arguments does not see.
constexpr std::size_t most_context_bytes = 64 * kib;

struct MessagePart {
  std::string_view key;
  JsonView ClientMessage::*view;
};

constexpr auto envelope_parts = std::to_array<MessagePart>({
    {"jsonrpc", &ClientMessage::jsonrpc},
    {"id", &ClientMessage::id},
    {"method", &ClientMessage::method},
    {"params", &ClientMessage::params},
    {"result", &ClientMessage::result},
    {"error", &ClientMessage::error},
});

constexpr auto params_parts = std::to_array<MessagePart>({
    {"name", &ClientMessage::name},
    {"arguments", &ClientMessage::arguments},
    {"_meta", &ClientMessage::meta},
    {"uri", &ClientMessage::uri},
    {"cursor", &ClientMessage::cursor},
    {"inputResponses", &ClientMessage::input_responses},
    {"requestState", &ClientMessage::request_state},
});

constexpr auto hop_parts = std::to_array<MessagePart>({
    {"progressToken", &ClientMessage::progress_token},
    {"io.modelcontextprotocol/protocolVersion", &ClientMessage::revision},
    {"io.modelcontextprotocol/clientCapabilities", &ClientMessage::capabilities},
    {"io.modelcontextprotocol/clientInfo", &ClientMessage::client_info},
    {"io.modelcontextprotocol/logLevel", &ClientMessage::log_level},
});

const MessagePart* part_named(const JsonView& key, std::span<const MessagePart> parts) {
  for (const auto& part : parts)
    if (key.equals(part.key))
      return &part;
  return nullptr;
}

/// Returns whether the object has other members too.
bool read_parts(ClientMessage& message, const JsonView& object,
                std::span<const MessagePart> parts) {
  bool has_others = false;
  for (auto& member : object.members()) {
    const auto* part = part_named(member.key, parts);
    if (!part)
      has_others = true;
    else if (auto& view = message.*(part->view); !view.present())
      view = std::move(member.value);
  }
  return has_others;
}

Error bad_params(std::string why) {
  return {Errc::invalid_request, std::move(why)};
}

Error context_too_large(std::string_view what) {
  return bad_params(fmt::format("{} may have at most {} KiB", what, most_context_bytes / kib));
}

/// W3C Trace Context: version, trace, parent and flags, in lower-case hex.
bool is_traceparent(std::string_view text) {
  return text.size() == 55 && text[2] == '-' && text[35] == '-' && text[52] == '-' &&
         text.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

Result<void> check_params(const ClientMessage& message, Method asked) {
  switch (asked) {
  case Method::call_tool:
  case Method::get_prompt:
    if (!message.name.is_string())
      return bad_params("the name must be a string");
    if (!message.arguments.missing() && !message.arguments.is_object())
      return bad_params("the arguments must be an object");
    return {};
  case Method::read_resource:
  case Method::subscribe:
  case Method::unsubscribe:
    if (!message.uri.is_string())
      return bad_params("the uri must be a string");
    return {};
  case Method::complete:
    if (!message.params["ref"].is_object() || !message.params["argument"].is_object())
      return bad_params("the ref and the argument must be objects");
    return {};
  case Method::list_prompts:
  case Method::list_resources:
  case Method::list_resource_templates:
    return message.check_first_page();
  }
  return {};
}

} // namespace

bool is_id_or_token(JsonView value) {
  const char first = value.present() ? value.text().front() : ' ';
  return first == '"' || first == '-' || (first >= '0' && first <= '9');
}

ClientMessage::ClientMessage(Json message, std::string_view revision_header)
    : json{std::move(message)} {
  read_parts(*this, json, envelope_parts);
  read_parts(*this, params, params_parts);
  has_onward_meta = read_parts(*this, meta, hop_parts);
  modern = revision.present() || method.equals("server/discover") ||
           (served::is_modern(revision_header) && !method.equals("initialize"));
}

std::optional<std::string_view> ClientMessage::flaw() const {
  if (!jsonrpc.equals("2.0"))
    return R"(a message is an object with "jsonrpc": "2.0")";
  if (!method.present() && (result.present() || error.present()))
    return std::nullopt;
  if (!method.is_string())
    return "the method must be a string";
  if (id.present() && !is_id_or_token(id))
    return "an id must be a string or a number";
  return std::nullopt;
}

JsonView ClientMessage::usable_id() const {
  return is_id_or_token(id) ? id : JsonView{};
}

Result<void> ClientMessage::check_first_page() const {
  if (!cursor.missing() && !cursor.equals(""))
    return bad_params("the whole list is on the first page");
  return {};
}

Result<CallRequest> ClientMessage::call(Method asked) const {
  if (auto valid = check_params(*this, asked); !valid)
    return valid.error();
  if (asked == Method::call_tool)
    return CallRequest{name.string(), arguments.missing() ? Json{} : json.share(arguments)};
  JsonObject onward;
  for (const auto& member : params.members())
    if (!member.key.equals("_meta") && !member.key.equals("cursor") &&
        !member.key.equals("inputResponses") && !member.key.equals("requestState"))
      onward.add(member);
  return CallRequest{.arguments = onward.json(), .method = asked};
}

Result<Json> ClientMessage::onward_meta(const ClientChannel& channel) const {
  const auto parent = channel.header("traceparent");
  const bool traced = is_traceparent(parent) && !meta["traceparent"].present();
  if (!has_onward_meta && !traced)
    return Json{};
  if (meta.text().size() > most_context_bytes)
    return context_too_large("_meta");
  JsonObject onward;
  for (const auto& member : meta.members())
    if (!part_named(member.key, hop_parts) && !(traced && member.key.equals("tracestate")))
      onward.add(member);
  if (traced)
    onward.add("traceparent", parent);
  if (const auto state = channel.header("tracestate"); traced && !state.empty())
    onward.add("tracestate", state);
  return onward.json();
}

Result<Json> relayed_capabilities(JsonView declared) {
  if (declared.text().size() > most_context_bytes)
    return context_too_large("the capabilities");
  JsonObject relayed;
  for (const auto* key : {"sampling", "elicitation", "roots"})
    if (const auto capability = declared[key]; capability.is_object())
      relayed.add(key, capability);
  return relayed.json();
}

} // namespace roomhost
