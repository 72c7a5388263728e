// Stands in for OMP, whose own time would hide roomhost's. It takes a prompt as a plan, calls the
// first tool that it was offered with the frames that OMP sends for a call, checks every answer,
// and ends the turn with what it measured. A plan with `steps` has it use a built-in tool instead.

#include "program.hpp"
#include "workload.hpp"

#include <roomhost/messages/functions.hpp>

#include <array>
#include <optional>
#include <unordered_map>

#include <unistd.h>

namespace roomhost::bench {
namespace {

class StandInAgent {
public:
  void run() {
    say(frame("ready"));
    std::string input;
    for (std::array<char, 65536> bytes;;) {
      flush();
      const auto size = checked(read(STDIN_FILENO, bytes.data(), bytes.size()), "read");
      if (size == 0)
        return;
      input.append(bytes.data(), size);
      std::size_t begin = 0;
      for (std::size_t end = 0; (end = input.find('\n', begin)) != std::string::npos;
           begin = end + 1)
        take(value_or_throw(Json::parse(input.substr(begin, end - begin))));
      input.erase(0, begin);
    }
  }

private:
  static JsonObject frame(std::string_view type) {
    JsonObject made;
    made.add("type", type);
    return made;
  }

  void say(JsonObject message) { output_.append(message.take()).append("\n"); }

  void flush() {
    while (!output_.empty())
      output_.erase(0, checked(write(STDOUT_FILENO, output_.data(), output_.size()), "write"));
  }

  void take(const Json& command) {
    const auto type = command["type"];
    if (type.equals("host_tool_result"))
      return take_result(command["id"].string(), command["result"]);
    if (type.equals("extension_ui_response"))
      return end_step(command["id"].string());
    JsonArray names;
    for (const auto& tool : command["tools"].elements()) {
      if (names.empty())
        tool_ = tool["name"].string();
      names.add(tool["name"]);
    }
    JsonObject data;
    data.add("toolNames", names);
    say(frame("response").add("id", command["id"]).add("success", true).add("data", data));
    if (!type.equals("prompt"))
      return;
    say(frame("agent_start"));
    const auto plan = value_or_throw(Json::parse(command["message"].string()));
    steps_left_ = plan["steps"].integer().value_or(0);
    if (steps_left_ == 0) {
      workload_.emplace(plan);
      return call_on();
    }
    for (auto more = plan["inFlight"].integer().value_or(1); more > 0 && steps_left_ > 0; --more)
      begin_step();
  }

  /// A reply and a command: four entries of the journal.
  void begin_step() {
    const auto id = std::to_string(steps_left_--);
    const auto arguments = JsonObject{}.add("command", "grep -rn 'a few words' src/ | head").json();
    ++steps_open_;
    reply(std::string(128, 'a'));
    say(frame("tool_execution_start")
            .add("toolCallId", id)
            .add("toolName", "bash")
            .add("args", arguments));
    const auto proposal =
        JsonObject{}.add("id", id).add("name", "bash").add("arguments", arguments).take();
    say(frame("extension_ui_request")
            .add("id", id)
            .add("title", "roomhost:propose")
            .add("placeholder", proposal));
  }

  void end_step(const std::string& id) {
    say(frame("tool_execution_end")
            .add("toolCallId", id)
            .add("result", text_result(std::string(256, 'b'))));
    --steps_open_;
    if (steps_left_ > 0)
      begin_step();
    else if (steps_open_ == 0)
      say(frame("agent_end"));
  }

  void take_result(const std::string& id, JsonView result) {
    workload_->end(pending_.at(id), result, Clock::now());
    pending_.erase(id);
    say(about_tool("tool_execution_end", id).add("result", result).add("isError", false));
    call_on();
  }

  JsonObject about_tool(std::string_view type, const std::string& id) const {
    return frame(type).add("toolCallId", id).add("toolName", tool_);
  }

  void call_on() {
    while (pending_.size() < workload_->in_flight() && workload_->wants_more()) {
      const auto call = workload_->begin();
      const auto id = std::to_string(call.number);
      const auto arguments = workload_->arguments(call);
      say(about_tool("host_tool_call", id).add("id", id).add("arguments", JsonView{arguments}));
      say(about_tool("tool_execution_start", id).add("args", JsonView{arguments}));
      pending_.emplace(id, call);
    }
    if (!pending_.empty())
      return;
    reply(workload_->report().take());
    say(frame("agent_end"));
  }

  void reply(const std::string& text) {
    JsonObject message;
    message.add("role", "assistant").add("stopReason", "stop");
    message.add("content", JsonArray{}.add(frame("text").add("text", text)));
    say(frame("message_end").add("message", message.add("usage", JsonObject{}.add("input", 1))));
  }

  std::string output_;
  std::string tool_;
  std::int64_t steps_left_ = 0;
  std::int64_t steps_open_ = 0;
  std::optional<Workload> workload_;
  std::unordered_map<std::string, Workload::Call> pending_;
};

} // namespace
} // namespace roomhost::bench

int main() {
  return roomhost::bench::run_program([] { roomhost::bench::StandInAgent{}.run(); });
}
