#include <roomhost/agents/acp/tool_server.hpp>

#include <roomhost/agents/acp/profile.hpp>
#include <roomhost/agents/acp/rpc.hpp>
#include <roomhost/agents/bridge/result.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/mcp/revisions.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/version.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::acp {
namespace {

/// Providers take 64 bytes, and the longest that an agent puts in front is `mcp__room__`.
constexpr std::size_t listed_name_bytes = 53;
constexpr std::size_t longest_title_prefix = 16;
constexpr std::size_t usual_result_bytes = 1 * mib;
constexpr std::size_t failure_detail_bytes = 4 * kib;
constexpr Millis keep_alive_interval{10'000};
constexpr Millis time_to_see_cancel{1000};

/// Only a platform's tools lack `mcp__` and their server, whose name no other may use.
std::string wanted_name(const Tool& tool) {
  constexpr std::string_view external = "mcp__";
  if (tool.agent_name.starts_with(external))
    return tool.agent_name.substr(external.size());
  const auto space = safe_name(tool.server, "server") + '_';
  return tool.agent_name.starts_with(space) ? tool.agent_name : space + tool.agent_name;
}

Json greeting(JsonView params) {
  JsonObject result;
  result.add("protocolVersion", served::negotiated(params["protocolVersion"].string()));
  result.add("capabilities", JsonView{R"({"tools":{"listChanged":true}})"});
  result.add("serverInfo", JsonObject{}.add("name", "roomhost").add("version", version()));
  return result.json();
}

} // namespace

ToolServer::ToolServer(const AgentSpec& agent, const Limits& limits,
                       std::shared_ptr<const Secrets> secrets)
    : schema_rules_{agent.provider && agent.provider->api == ProviderApi::anthropic
                        ? SchemaRules::anthropic
                        : SchemaRules::common},
      tool_results_{agent.tool_results}, limits_{limits}, secrets_{std::move(secrets)},
      names_{std::min(listed_name_bytes, limits.tool_name_bytes)} {
  // With `full`, only `resultBytes` bounds a result, and the agent shortens it for its model.
  if (limits_.agent_frame_bytes == 0 && tool_results_ == ToolResults::basic)
    limits_.agent_frame_bytes = usual_result_bytes;
}

Result<void> ToolServer::offer(const ToolList& tools, Steps& out) {
  decltype(tools_) offered;
  JsonArray entries;
  for (const auto& tool : *tools) {
    const auto name = names_.assign(tool.server, tool.tool, wanted_name(tool));
    if (!name)
      return name.error();
    const auto made =
        offered.emplace(*name, ListedTool{tool.agent_name, {tool.input_schema, schema_rules_}});
    entries.add(JsonObject{}
                    .add("name", *name)
                    .add("description", tool.description)
                    .add("inputSchema", made.first->second.parameters.schema()));
  }
  tools_ = std::move(offered);
  listing_ = JsonObject{}.add("tools", entries).json();
  if (listed_)
    out.emplace_back(step::Serve{{}, notification("notifications/tools/list_changed", {})});
  return {};
}

void ToolServer::read(RequestId request, const Json& message, bool takes_calls, Steps& out) {
  const auto method = message["method"].string();
  const auto id = message["id"];
  const auto answer = [&](JsonView result) {
    out.emplace_back(step::Serve{request, mcp::result_line(id, result)});
  };
  if (!request) {
    const auto target = message["params"]["requestId"];
    const auto call = std::find_if(calls_.rbegin(), calls_.rend(),
                                   [&](auto& each) { return same_value(each.second.id, target); });
    if (method == "notifications/cancelled" && call != calls_.rend())
      give_up(call->first, out);
  } else if (method == "initialize") {
    answer(greeting(message["params"]));
  } else if (method == "ping") {
    answer(JsonView{"{}"});
  } else if (method == "tools/list") {
    listed_ = true;
    answer(listing_);
  } else if (method == "tools/call") {
    take_call(request, message, takes_calls, out);
  } else {
    out.emplace_back(step::Serve{request, method_not_found(id)});
  }
}

void ToolServer::take_call(RequestId request, const Json& message, bool takes_calls, Steps& out) {
  const auto refuse = [&](const Error& why) {
    out.emplace_back(step::Serve{request, mcp::result_line(message["id"], shaped(why))});
  };
  const auto params = message["params"];
  const auto name = params["name"].string();
  const auto tool = tools_.find(name);
  if (tool == tools_.end())
    return refuse({Errc::unknown_tool, "the room has no tool " + in_quotes(name)});
  if (!takes_calls)
    return refuse({Errc::invalid_request, "there is no turn to record or approve this call"});
  const auto given = params["arguments"];
  const auto& [agent_name, parameters] = tool->second;
  // Copies, so that the arguments' bytes go when the room is done with them.
  calls_[request] = {Json::trusted(std::string{message["id"].text()}),
                     Json::trusted(std::string{params["_meta"]["progressToken"].text()}),
                     agent_name};
  out.emplace_back(step::ToolCalled{
      std::to_string(request.value), agent_name,
      parameters.for_server(given.missing() ? Json::trusted("{}") : message.share(given)),
      request});
  if (!std::exchange(sleeping_, true))
    out.emplace_back(step::Sleep{keep_alive_interval});
}

void ToolServer::end(RequestId request, bool answered, Steps& out) {
  if (answered)
    calls_.erase(request);
  else if (calls_.contains(request))
    give_up(request, out);
}

void ToolServer::give_up(RequestId request, Steps& out) {
  calls_.erase(request);
  out.emplace_back(step::ToolCancelled{std::to_string(request.value)});
  out.emplace_back(step::Serve{request});
}

void ToolServer::cancel_all(Steps& out) {
  for (const auto& [request, call] : calls_)
    out.emplace_back(step::ToolCancelled{std::to_string(request.value)});
  if (!calls_.empty())
    out.emplace_back(step::Sleep{time_to_see_cancel});
  cancelled_.merge(calls_);
}

void ToolServer::answer_cancelled(Steps& out) {
  const auto result = error_result("The call was cancelled. It may have run.");
  for (const auto& [request, call] : std::exchange(cancelled_, {}))
    out.emplace_back(step::Serve{request, mcp::result_line(call.id, result)});
}

/// Agents give up on a call that shows no progress for a minute.
void ToolServer::wake(Steps& out) {
  answer_cancelled(out);
  for (auto& [request, call] : calls_) {
    if (call.progress_token.missing())
      continue;
    JsonObject params;
    params.add("progressToken", call.progress_token).add("progress", ++call.progress);
    out.emplace_back(step::Serve{request, notification("notifications/progress", params), false});
  }
  if (sleeping_ = !calls_.empty(); sleeping_)
    out.emplace_back(step::Sleep{keep_alive_interval});
}

Json ToolServer::shaped(const Result<Json>& result) const {
  if (!result) {
    const auto complaint = tool_results_ == ToolResults::full
                               ? argument_complaint(result.error(), *secrets_)
                               : std::nullopt;
    return agent_failure(complaint.value_or(result.error()), failure_detail_bytes);
  }
  auto content = without(agent_result(*result, limits_, tool_results_), "details").json();
  if (limits_.agent_frame_bytes == 0 ||
      content.text().size() - image_bytes(content) <= limits_.agent_frame_bytes)
    return content;
  return shaped(over_limit(Errc::limit_exceeded, "the tool's result is too large for the agent",
                           limits_, &Limits::agent_frame_bytes));
}

std::string ToolServer::result_line(const std::string& id, const Result<Json>& result) const {
  return mcp::result_line(calls_.at({whole_number(id).value()}).id, shaped(result));
}

bool ToolServer::is_named_by(std::string_view title, bool anywhere) const {
  title = trim(title.substr(0, title.find('(')));
  for (auto rest = title; anywhere && !rest.empty();) {
    const auto* end =
        std::ranges::find_if(rest, [](char c) { return !is_alphanumeric(c) && c != '_'; });
    if (is_named_by({rest.begin(), end}, false))
      return true;
    rest = {end == rest.end() ? end : end + 1, rest.end()};
  }
  for (std::size_t at = 0; at <= std::min(longest_title_prefix, title.size()); ++at)
    if ((at == 0 || title.substr(0, at).find(bridge_name) != std::string_view::npos) &&
        tools_.contains(title.substr(at)))
      return true;
  return false;
}

} // namespace roomhost::acp
