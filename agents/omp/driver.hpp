#pragma once

#include <roomhost/agents/bridge/parameters.hpp>
#include <roomhost/agents/omp/chunks.hpp>
#include <roomhost/agents/omp/dialogs.hpp>
#include <roomhost/agents/omp/own_tools.hpp>
#include <roomhost/agents/omp/runs.hpp>
#include <roomhost/messages/json/writer.hpp>

namespace roomhost::omp {

/// OMP's RPC mode, as of 18.2 and 18.3.
class Driver final : public AgentDriver {
public:
  Driver(const AgentSpec& agent, const Limits& limits, NativeNames names,
         std::shared_ptr<const Secrets> secrets);

  Steps read(const Json& frame) override;
  Steps offer(const ToolList& tools) override;
  Steps poll() override;
  Steps prompt(const Prompt& prompt) override;
  Steps abort() override;
  Steps answer(const std::string& id, const Answer& answer) override;
  Steps permit(const std::string& request, bool allowed, const std::string& remark) override;
  Steps steer(const std::string& text) override;
  Steps read_conversation() override;
  std::string result_line(const std::string& id, const Result<Json>& result) const override;
  std::optional<std::string> progress_line(const std::string& id, JsonView progress) const override;
  Error explain_exit(bool command_not_found, std::string_view detail) const override;

private:
  enum class Purpose { negotiate, first_state, offer, poll, conversation, steer };

  /// By the agent's name for each tool.
  using Parameters = std::map<std::string, AgentParameters>;

  struct Request {
    Purpose purpose;
    Parameters offered;
  };

  step::Write request(std::string_view type, Request request, JsonObject command = {});
  void dispatch(const Json& frame, Steps& out);
  void on_ready(JsonView frame, Steps& out);
  void on_response(const Json& frame, Steps& out);
  Error refusal(JsonView response) const;
  Step host_call(const Json& frame) const;
  void refuse_all(Steps& out);
  Activity activity() const;
  Steps with_changes(Steps steps);
  bool fits(std::size_t line_bytes) const { return line_bytes < limits_.agent_frame_bytes; }

  std::string program_;
  bool reads_freely_;
  bool discovers_tools_;
  SchemaRules function_rules_;
  ToolResults tool_results_;
  Limits limits_;
  NativeNames names_;
  std::shared_ptr<const Secrets> secrets_;
  ChunkJoiner chunks_;
  Dialogs dialogs_;
  Runs runs_;
  Parameters parameters_;
  std::map<std::string, Request> requests_;
  std::uint64_t requests_sent_ = 0;
  OwnTools own_tools_{names_,
                      [this](const std::string& tool) { return parameters_.contains(tool); }};
  bool frame_limit_given_;
  bool greeted_ = false;
  Activity reported_activity_;
  bool reported_busy_ = false;
};

} // namespace roomhost::omp
