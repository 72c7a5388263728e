#include <roomhost/agents/omp/own_tools.hpp>

#include <roomhost/agents/omp/settings.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <algorithm>

namespace roomhost::omp {
namespace {

constexpr std::size_t most_tools_in_use = 256;
constexpr std::string_view device_scheme = "xd://";
constexpr std::string_view stopped = "Tool call denied: the turn was stopped before it could run.";

/// `eval` and `task` can use any tool, and the other two start programs.
std::vector<std::string> tools_stood_for(std::string_view tool) {
  if (tool == "eval" || tool == "task")
    return {own_tool_names().begin(), own_tool_names().end()};
  if (tool == "hub" || tool == "debug")
    return {"bash"};
  return {};
}

Json or_no_arguments(const Json& frame, JsonView arguments) {
  return arguments.missing() ? Json::trusted("{}") : frame.share(arguments);
}

} // namespace

bool OwnTools::read(std::string_view type, const Json& frame, bool refusing, Steps& out) {
  if (type == "tool_execution_start") {
    on_start(frame, out);
  } else if (type == "tool_execution_end") {
    on_end(frame, out);
  } else if (type == "host_tool_call" && frame["toolCallId"].present()) {
    if (auto* call = track(frame["toolCallId"].string()))
      call->bridged = true;
  } else if (type == "extension_ui_request" && frame["title"].equals(proposal_title)) {
    on_proposal(frame, refusing, out);
    return true;
  } else if (type == "extension_ui_request" && frame["method"].equals("notify")) {
    if (const auto message = frame["message"].string(); message.starts_with(ending_prefix))
      if (const auto ended = Json::parse(message.substr(ending_prefix.size())))
        on_end(*ended, out);
  }
  return false;
}

/// A call from `eval` has no events, so it would never be seen to end.
OwnTools::Call* OwnTools::track(const std::string& id) {
  const auto found = std::find_if(calls_.begin(), calls_.end(),
                                  [&](const Call& call) { return call.tool.id == id; });
  if (found != calls_.end())
    return &*found;
  if (id.starts_with("js-") || calls_.size() >= most_tools_in_use)
    return nullptr;
  return &calls_.emplace_back(Call{{id}});
}

void OwnTools::on_start(const Json& frame, Steps& out) {
  auto* call = track(frame["toolCallId"].string());
  if (call == nullptr)
    return;
  auto& tool = call->tool;
  tool.name = frame["toolName"].string();
  tool.arguments = or_no_arguments(frame, frame["args"]);
  // A discoverable tool is run by writing its arguments to its address.
  if (const auto path = tool.arguments["path"].string();
      tool.name == "write" && path.starts_with(device_scheme)) {
    tool.name = path.substr(device_scheme.size());
    if (const auto inner = Json::parse(tool.arguments["content"].string());
        inner && inner->is_object())
      tool.arguments = *inner;
  }
  call->started = true;
  // A host tool's call is reported when it reaches the host, or else when it ends.
  if (!is_host_tool_(tool.name) && !std::exchange(call->reported, true))
    out.emplace_back(step::ToolStarted{as_recorded(tool, frame["mcpToolName"])});
}

void OwnTools::on_end(const Json& frame, Steps& out) {
  const auto id = frame["toolCallId"].string();
  Call call;
  if (const auto found = std::find_if(calls_.begin(), calls_.end(),
                                      [&](const Call& each) { return each.tool.id == id; });
      found != calls_.end()) {
    call = std::move(*found);
    calls_.erase(found);
  }
  if (call.bridged)
    return;
  if (call.started && !call.reported)
    out.emplace_back(step::ToolStarted{std::move(call.tool)});
  const auto content = frame["result"]["content"];
  JsonObject result;
  result.add("content", content.is_array() ? content : JsonView{"[]"});
  if (frame["isError"].is_true() || frame["result"]["isError"].is_true())
    result.add("isError", true);
  out.emplace_back(step::ToolEnded{id, result.json()});
}

void OwnTools::on_proposal(const Json& frame, bool refusing, Steps& out) {
  const auto request = frame["id"].string();
  proposals_.insert(request);
  const auto proposal = Json::parse(frame["placeholder"].string());
  if (!proposal)
    return permit(request, false, "The call's arguments are nested too deeply to be approved.",
                  out);
  const ToolUse tool{(*proposal)["id"].string(),
                     (*proposal)["name"].string(),
                     {},
                     or_no_arguments(*proposal, (*proposal)["arguments"])};
  // The host decides on its own tools when they are called.
  if (is_host_tool_(tool.name))
    return permit(request, true, {}, out);
  if (refusing)
    return permit(request, false, stopped, out);
  if (auto* call = track(tool.id))
    call->reported = true;
  out.emplace_back(step::ToolProposed{
      request, as_recorded(tool, (*proposal)["mcpToolName"]), (*proposal)["title"].string(),
      !(*proposal)["tier"].equals("read"), tools_stood_for(tool.name)});
}

ToolUse OwnTools::as_recorded(ToolUse tool, JsonView server_name_for_it) const {
  if (auto parts = names_.split(tool.name)) {
    tool.server = std::move(parts->first);
    tool.name = server_name_for_it.is_string() ? server_name_for_it.string() : parts->second;
  }
  return tool;
}

void OwnTools::permit(const std::string& request, bool allowed, std::string_view remark,
                      Steps& out) {
  if (proposals_.erase(request) == 0)
    return;
  const auto verdict = JsonObject{}.add("allowed", allowed).add("remark", remark).take();
  out.emplace_back(step::Write{JsonObject{}
                                   .add("type", "extension_ui_response")
                                   .add("id", request)
                                   .add("value", verdict)
                                   .take()});
}

void OwnTools::refuse_all(Steps& out) {
  while (!proposals_.empty())
    permit(std::string{*proposals_.begin()}, false, stopped, out);
}

std::string OwnTools::in_use() const {
  const auto last =
      std::find_if(calls_.rbegin(), calls_.rend(), [](const Call& call) { return call.started; });
  return last == calls_.rend() ? "" : names_.familiar(last->tool.name);
}

} // namespace roomhost::omp
