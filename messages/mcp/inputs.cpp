#include <roomhost/messages/mcp/inputs.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::mcp {
namespace {

JsonView capabilities_in(const CallContext* context) {
  return context != nullptr ? JsonView{context->capabilities} : JsonView{};
}

Json allowed_capabilities(const ServerSpec& server, JsonView wanted, bool roots) {
  JsonObject allowed;
  if (server.sampling && wanted["sampling"].is_object())
    allowed.add("sampling", wanted["sampling"]);
  if (server.elicitation && wanted["elicitation"].is_object())
    allowed.add("elicitation", wanted["elicitation"]);
  if (server.roots && roots)
    allowed.add("roots", JsonObject{});
  return allowed.json();
}

bool is_url_elicitation(const InputWanted& wanted) {
  return wanted.method == "elicitation/create" && wanted.params["mode"].equals("url");
}

} // namespace

Json general_capabilities(const ServerSpec& server) {
  return allowed_capabilities(
      server, JsonView{R"({"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}}})"}, true);
}

Json call_capabilities(const ServerSpec& server, const CallContext* context) {
  const auto wanted = capabilities_in(context);
  // Where the room plays the rounds, it has the workspace to answer with.
  const bool room_answers = context == nullptr || !context->plays_rounds;
  return allowed_capabilities(server, wanted, room_answers || wanted["roots"].is_object());
}

bool caller_takes(const ServerSpec& server, const CallContext* context, const InputWanted& wanted) {
  const auto capabilities = capabilities_in(context);
  if (wanted.method == roots_method)
    return server.roots && capabilities["roots"].is_object();
  if (wanted.method == "sampling/createMessage") {
    const auto sampling = capabilities["sampling"];
    return server.sampling && sampling.is_object() &&
           (wanted.params["tools"].missing() || sampling["tools"].is_object());
  }
  const auto modes = capabilities["elicitation"];
  if (wanted.method != "elicitation/create" || !server.elicitation || !modes.is_object())
    return false;
  if (is_url_elicitation(wanted))
    return modes["url"].is_object();
  return modes["form"].is_object() || modes["url"].missing();
}

Json roots_result(const std::filesystem::path& folder) {
  std::string uri = "file://";
  for (const char c : folder.native()) {
    if (is_alphanumeric(c) || std::string_view{"/-._~"}.find(c) != std::string_view::npos)
      uri += c;
    else
      uri += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  const auto root = JsonObject{}.add("uri", uri).add("name", "workspace");
  return JsonObject{}.add("roots", JsonArray{}.add(root)).json();
}

Result<std::vector<InputWanted>> read_input_requests(const Json& result) {
  std::vector<InputWanted> requests;
  for (const auto& member : result["inputRequests"].members()) {
    const auto params = member.value["params"];
    requests.push_back({result.share(member.key), member.value["method"].string(),
                        params.is_object() ? result.share(params) : Json::trusted("{}")});
  }
  if (requests.empty() && !result["requestState"].is_string())
    return Error{Errc::server_failed, "wants input, but named neither a request nor a state"};
  return requests;
}

Json with_elicitation_id(const InputWanted& wanted, std::string_view id) {
  if (!is_url_elicitation(wanted) || wanted.params["elicitationId"].present())
    return wanted.params;
  JsonObject params;
  for (const auto& member : wanted.params.members())
    params.add(member);
  return params.add("elicitationId", id).json();
}

} // namespace roomhost::mcp
