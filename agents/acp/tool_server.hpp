#pragma once

#include <roomhost/agents/bridge/parameters.hpp>
#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/names.hpp>
#include <roomhost/messages/secrets.hpp>

namespace roomhost::acp {

/// The MCP server that the agent sees in bridge delivery. Each call becomes a `ToolCalled`, whose
/// id is the number of its request at the endpoint.
class ToolServer {
public:
  ToolServer(const AgentSpec& agent, const Limits& limits, std::shared_ptr<const Secrets> secrets);

  Result<void> offer(const ToolList& tools, Steps& out);
  /// Without `takes_calls`, they are refused.
  void read(RequestId request, const Json& message, bool takes_calls, Steps& out);
  void end(RequestId request, bool answered, Steps& out);
  /// Cancels the calls in the room. Their answers wait for `answer_cancelled`, or for a second: an
  /// agent that has one before it has seen its own cancel goes on, and takes in a steer.
  void cancel_all(Steps& out);
  void answer_cancelled(Steps& out);
  void wake(Steps& out);

  std::string result_line(const std::string& id, const Result<Json>& result) const;

  bool empty() const { return tools_.empty(); }
  bool listed() const { return listed_; }
  void forget_listing() { listed_ = false; }
  /// Whether an agent's word for a call, which has a prefix of its own, names one of these.
  /// With `anywhere`, so does a sentence that has such a word.
  bool is_named_by(std::string_view title, bool anywhere) const;
  /// The tool of the newest call, by the room's name for it. Empty if no call is open.
  std::string in_use() const { return calls_.empty() ? "" : calls_.rbegin()->second.tool; }

private:
  struct ListedTool {
    std::string agent_name;
    AgentParameters parameters;
  };

  struct OpenCall {
    Json id;
    Json progress_token;
    std::string tool;
    std::uint64_t progress = 0;
  };

  void take_call(RequestId request, const Json& message, bool takes_calls, Steps& out);
  void give_up(RequestId request, Steps& out);
  Json shaped(const Result<Json>& result) const;

  SchemaRules schema_rules_;
  ToolResults tool_results_;
  Limits limits_;
  std::shared_ptr<const Secrets> secrets_;
  NameTable names_;
  /// By the listed name.
  std::map<std::string, ListedTool, std::less<>> tools_;
  Json listing_ = Json::trusted(R"({"tools":[]})");
  bool listed_ = false;
  std::map<RequestId, OpenCall> calls_;
  std::map<RequestId, OpenCall> cancelled_;
  bool sleeping_ = false;
};

} // namespace roomhost::acp
