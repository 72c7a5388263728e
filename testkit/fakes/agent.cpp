#include <roomhost/testkit/fakes/agent.hpp>

#include <roomhost/messages/functions.hpp>

namespace roomhost::testkit {
namespace {

constexpr std::string_view proposal_prefix = "use ";

} // namespace

FakeAgent::FakeAgent(Actions& actions, Owner owner, ChannelSink sink, ProcessSpec process,
                     std::shared_ptr<const std::vector<std::string>> own_tools)
    : ScriptedAgent{actions, std::move(owner), std::move(sink), std::move(process)},
      own_tools_{std::move(own_tools)} {}

void FakeAgent::boot() {
  add_action(
      "agent: start", [this] { emit("ready", JsonObject{}.add("maxFrameBytes", mib)); },
      [this] { die(); });
}

void FakeAgent::send(Outgoing message) {
  const auto line = Json::trusted(std::move(message.text));
  if (on_line)
    on_line(line);
  const auto type = line["type"].string();
  const auto id = line["id"].string();
  if (type == "host_tool_result") {
    add_action(
        "agent: take result",
        [this, id, line, receipt = std::move(message.receipt)] {
          results_.push_back({id, line.share(line["result"])});
          end_call(id);
        },
        [this] {
          die({ChannelEnded::Cause::other, "closed its stdin"});
        });
  } else if (type == "host_tool_update") {
    updates_.push_back({id, line.share(line["partialResult"])});
  } else if (type == "extension_ui_response" && id.starts_with(proposal_prefix)) {
    const auto& permit = permits_.emplace_back(
        Reply{id.substr(proposal_prefix.size()), Json::trusted(line["value"].string())});
    if (!permit.body["allowed"].is_true())
      finish_use(permit.id, error_result(permit.body["remark"].string()));
  } else if (type == "extension_ui_response") {
    answers_.push_back({id, line});
    open_questions_.erase(id);
    finish_abort();
  } else {
    take_command(type, line);
  }
}

void FakeAgent::take_command(const std::string& type, const Json& command) {
  if (type == "set_host_tools") {
    add_action(
        "agent: take tools", [=, this] { take_tools(command, true); },
        [=, this] { take_tools(command, false); });
  } else if (type == "get_state") {
    JsonArray tools;
    for (const auto& tool : *own_tools_)
      tools.add(JsonObject{}.add("name", tool));
    respond(command, JsonObject{}.add("dumpTools", tools));
  } else if (type == "get_messages") {
    respond(command, JsonObject{}.add("messages", prompts_));
  } else if (type == "abort") {
    add_action(
        "agent: abort",
        [=, this] {
          abort_ = command;
          finish_abort();
        },
        [this] { die(); });
  } else if (type == "steer") {
    take_steer(command);
  } else if (type == "prompt" && running_) {
    JsonObject refusal;
    refusal.add("id", command["id"]).add("success", false);
    emit("response", refusal.add("error", "Agent is already processing"));
  } else {
    respond(command);
    if (type != "prompt")
      return;
    prompts_.push_back(command["message"].string());
    wake();
  }
}

void FakeAgent::take_steer(const Json& command) {
  emit("response", JsonObject{}.add("id", command["id"]).add("success", running_));
  JsonObject message;
  message.add("role", "user").add("steering", true);
  message.add("content",
              JsonArray{}.add(JsonObject{}.add("type", "text").add("text", command["message"])));
  add_action(
      "agent: read steer",
      [this, message, run = runs_] {
        if (running_ && run == runs_)
          emit("message_end", JsonObject{}.add("message", message));
      },
      [] {});
}

void FakeAgent::take_tools(const Json& command, bool all) {
  std::vector<std::string> names;
  for (const auto& tool : command["tools"].elements())
    names.push_back(tool["name"].string());
  if (all)
    tools_ = names;
  else if (!names.empty())
    names.pop_back();
  respond(command, JsonObject{}.add("toolNames", names));
}

void FakeAgent::wake() {
  if (std::exchange(running_, true))
    return;
  emit("agent_start");
  const auto end_with = [this, run = ++runs_](const char* stop_reason) {
    return [=, this] {
      if (run == runs_)
        end_run(stop_reason);
    };
  };
  add_action("agent: finish", end_with("stop"), end_with("error"));
}

void FakeAgent::say(std::string_view text) {
  said_ += text;
  const auto delta = JsonObject{}.add("type", "text_delta").add("delta", text);
  emit("message_update", JsonObject{}.add("assistantMessageEvent", delta));
}

void FakeAgent::think(std::string_view text) {
  thought_ += text;
  const auto delta = JsonObject{}.add("type", "thinking_delta").add("delta", text);
  emit("message_update", JsonObject{}.add("assistantMessageEvent", delta));
}

void FakeAgent::reply() {
  end_message("toolUse");
}

void FakeAgent::keep_results() {
  emit("turn_start");
}

void FakeAgent::begin_use(const std::string& id, std::string_view tool,
                          std::string_view arguments) {
  emit("tool_execution_start",
       JsonObject{}.add("toolCallId", id).add("toolName", tool).add("args", JsonView{arguments}));
  JsonObject proposal;
  proposal.add("id", id).add("name", tool).add("arguments", JsonView{arguments});
  proposal.add("tier", tool == "read" ? "read" : "exec")
      .add("title", "Allow tool: " + std::string{tool});
  JsonObject request;
  request.add("id", std::string{proposal_prefix} + id)
      .add("method", "input")
      .add("title", "roomhost:propose");
  emit("extension_ui_request", request.add("placeholder", proposal.take()));
}

void FakeAgent::finish_use(const std::string& id, const Json& result) {
  emit("tool_execution_end", JsonObject{}.add("toolCallId", id).add("result", result));
}

void FakeAgent::begin_call(const std::string& id, std::string_view tool,
                           std::string_view arguments) {
  emit("tool_execution_start", JsonObject{}.add("toolCallId", id).add("toolName", tool));
  emit("host_tool_call", JsonObject{}
                             .add("id", id)
                             .add("toolCallId", id)
                             .add("toolName", tool)
                             .add("arguments", JsonView{arguments}));
}

void FakeAgent::cancel(const std::string& id) {
  emit("host_tool_cancel", JsonObject{}.add("targetId", id));
  end_call(id);
}

void FakeAgent::end_call(const std::string& id) {
  if (open_calls_.erase(id) != 0)
    emit("tool_execution_end", JsonObject{}.add("toolCallId", id));
}

void FakeAgent::ask(const std::string& id, std::string_view title) {
  open_questions_.insert(id);
  JsonObject question;
  question.add("id", id).add("method", "select").add("title", title);
  emit("extension_ui_request", question.add("options", JsonView{R"(["Approve","Deny"])"}));
}

void FakeAgent::finish_abort() {
  if (!abort_.present() || !open_questions_.empty())
    return;
  end_run("aborted");
  respond(std::exchange(abort_, {}));
}

void FakeAgent::end_run(std::string_view stop_reason) {
  if (!std::exchange(running_, false))
    return;
  for (const auto& id : std::set<std::string>{open_calls_})
    cancel(id);
  for (const auto& id : std::exchange(open_questions_, {}))
    emit("extension_ui_request", JsonObject{}.add("method", "cancel").add("targetId", id));
  end_message(stop_reason);
  emit("agent_end");
  finish_abort();
}

void FakeAgent::end_message(std::string_view stop_reason) {
  JsonArray content;
  content.add(JsonObject{}.add("type", "thinking").add("thinking", std::exchange(thought_, {})));
  content.add(JsonObject{}.add("type", "text").add("text", std::exchange(said_, {})));
  JsonObject message;
  message.add("role", "assistant").add("content", content);
  message.add("stopReason", stop_reason).add("usage", JsonView{R"({"input":10,"output":5})"});
  emit("message_end", JsonObject{}.add("message", message));
}

void FakeAgent::respond(const Json& command, const JsonObject& data) {
  emit("response", JsonObject{}.add("id", command["id"]).add("success", true).add("data", data));
}

void FakeAgent::emit(std::string_view type, JsonObject frame) {
  write(frame.add("type", type).take());
}

} // namespace roomhost::testkit
