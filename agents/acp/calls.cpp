#include <roomhost/agents/acp/calls.hpp>

#include <roomhost/agents/acp/rpc.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::acp {
namespace {

constexpr std::size_t most_open_calls = 4096;
constexpr std::size_t shown_argument_bytes = 2000;

/// An option's id is the agent's own word. One that holds for always is never taken: an agent may
/// write it into the workspace, and would not ask again.
step::Write permission_answer(std::string_view request, JsonView options, std::string_view kind) {
  auto outcome = JsonObject{}.add("outcome", "cancelled");
  for (const auto& option : options.elements())
    if (option["kind"].equals(kind) && option["optionId"].is_string()) {
      outcome = JsonObject{}.add("outcome", "selected").add("optionId", option["optionId"]);
      break;
    }
  return {mcp::result_line(JsonView{request}, JsonObject{}.add("outcome", outcome).json())};
}

step::Write permission_cancelled(std::string_view request) {
  return permission_answer(request, {}, {});
}

} // namespace

Calls::Calls(const Profile& profile, const std::vector<NativeServer>& native_servers,
             const ToolServer& bridge, Transcript& transcript)
    : profile_{profile}, bridges_{native_servers.empty()}, bridge_{bridge}, transcript_{
                                                                                transcript} {
  for (const auto& server : native_servers)
    server_names_.emplace(server.name, server.spec.name);
}

ToolUse Calls::identify(const ReportedCall& call) const {
  if (profile_.is_known()) {
    auto tool = profile_.identify(call);
    if (const auto native = server_names_.find(tool.server); native != server_names_.end())
      tool.server = native->second;
    return tool;
  }
  const auto& word = call.name.empty() ? call.first_title : call.name;
  if (bridge_.is_named_by(word, call.kind.empty() || call.kind == "other"))
    return {call.id, word, std::string{bridge_name}, call.arguments()};
  const auto& name = call.name.empty() ? call.kind : call.name;
  return {call.id, name.empty() ? "other" : name, "", call.arguments()};
}

Calls::Call* Calls::open(const std::string& id) {
  if (id.empty() || (calls_.size() >= most_open_calls && !calls_.contains(id)))
    return nullptr;
  const auto [call, is_new] = calls_.try_emplace(id);
  if (is_new)
    call->second = {.reported = {.id = id}, .order = ++opened_};
  return &call->second;
}

bool Calls::read(const Json& update, bool live, Steps& out) {
  const auto id = update["toolCallId"].string();
  auto* call =
      update["sessionUpdate"].equals("tool_call") || calls_.contains(id) ? open(id) : nullptr;
  if (call == nullptr)
    return false;
  auto& reported = call->reported;
  reported.update(update);
  // The known agents report a pending call while its arguments are still arriving.
  const bool under_way = reported.status == "in_progress" || reported.ended() ||
                         (!profile_.is_known() && !reported.input.members().empty());
  if (live && under_way && call->started_as.empty())
    if (auto tool = identify(reported); !is_bridged(tool)) {
      call->started_as = tool.name;
      out.emplace_back(step::ToolStarted{std::move(tool)});
    }
  if (!reported.ended())
    return false;
  end(id, out);
  return true;
}

void Calls::end(const std::string& id, Steps& out) {
  const auto call = std::move(calls_.extract(id).mapped());
  const auto result = call.reported.result();
  auto tool = identify(call.reported);
  if (is_bridged(tool))
    tool = {id, profile_.is_known() ? "mcp__" + tool.name : tool.name, "", tool.arguments};
  transcript_.add_call(tool, result);
  if (!call.started_as.empty())
    out.emplace_back(step::ToolEnded{id, result});
  std::erase_if(permissions_, [&](const auto& each) {
    if (each.second.call == id)
      out.emplace_back(permission_cancelled(each.first));
    return each.second.call == id;
  });
}

void Calls::ask(const Json& request, bool live, Steps& out) {
  const std::string id{request["id"].text()};
  const auto options = request.share(request["params"]["options"]);
  auto fields = request.share(request["params"]["toolCall"]);
  auto* call =
      live && permissions_.size() < most_open_calls ? open(fields["toolCallId"].string()) : nullptr;
  if (call == nullptr)
    return out.push_back(permission_cancelled(id));
  auto& reported = call->reported;
  // OpenCode asks from inside a running call, with a summary in place of its arguments.
  if (reported.status != "in_progress" || reported.input.missing())
    reported.update(fields);
  auto tool = identify(reported);
  // It may ask more than once for one call.
  if (is_bridged(tool) || same_value(call->approved_arguments, tool.arguments))
    return out.push_back(permission_answer(id, options, "allow_once"));
  call->started_as = tool.name;
  permissions_[id] = {reported.id, tool.arguments, options};
  auto title = fmt::format("Allow tool: {}\n{}", tool.name,
                           utf8_prefix(tool.arguments.text(), shown_argument_bytes));
  // A rule about one tool must not miss a call that could not be named.
  std::vector<std::string> could_be;
  if (!is_among(tool.name, profile_.own_tools))
    could_be.assign(profile_.own_tools.begin(), profile_.own_tools.end());
  out.emplace_back(step::ToolProposed{id, std::move(tool), std::move(title), reported.may_write(),
                                      std::move(could_be)});
}

void Calls::permit(const std::string& request, bool allowed, Steps& out) {
  const auto found = permissions_.extract(request);
  if (!found)
    return;
  const auto& [call, arguments, options] = found.mapped();
  if (allowed)
    calls_.at(call).approved_arguments = arguments;
  out.emplace_back(permission_answer(request, options, allowed ? "allow_once" : "reject_once"));
}

void Calls::refuse_all(Steps& out) {
  for (const auto& [request, permission] : std::exchange(permissions_, {}))
    out.emplace_back(permission_cancelled(request));
}

void Calls::end_all(Steps& out) {
  while (!calls_.empty())
    end(std::string{calls_.begin()->first}, out);
}

std::string Calls::in_use() const {
  const Call* newest = nullptr;
  for (const auto& [id, call] : calls_)
    if (!call.started_as.empty() && (newest == nullptr || call.order > newest->order))
      newest = &call;
  return newest == nullptr ? "" : newest->started_as;
}

} // namespace roomhost::acp
