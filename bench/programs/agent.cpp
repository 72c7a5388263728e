// Stands in for OMP, whose own time would hide roomhost's. It takes a prompt as a plan, calls the
// first tool that it was offered with the frames that OMP sends for a call, checks every answer,
// and ends the turn with what it measured.

#include "program.hpp"
#include "workload.hpp"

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
    workload_.emplace(value_or_throw(Json::parse(command["message"].string())));
    call_on();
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
    if (pending_.empty())
      end_turn();
  }

  void end_turn() {
    JsonObject message;
    message.add("role", "assistant").add("stopReason", "stop");
    message.add("content", JsonArray{}.add(frame("text").add("text", workload_->report().take())));
    say(frame("message_end").add("message", message));
    say(frame("agent_end"));
  }

  std::string output_;
  std::string tool_;
  std::optional<Workload> workload_;
  std::unordered_map<std::string, Workload::Call> pending_;
};

} // namespace
} // namespace roomhost::bench

int main() {
  return roomhost::bench::run_program([] { roomhost::bench::StandInAgent{}.run(); });
}
