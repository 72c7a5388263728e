#pragma once

#include <roomhost/agents/acp/calls.hpp>
#include <roomhost/agents/acp/run.hpp>
#include <roomhost/agents/acp/session.hpp>

#include <deque>

namespace roomhost::acp {

/// Version 1 of the Agent Client Protocol, with one session.
///
///     start ─▶ initialize ─▶ Up ─▶ offer ─▶ session/load or /new ─▶ tools/list ─▶ Offered
///
/// The session waits for the tools, since not every agent lists them twice. In native delivery it
/// is opened at once, and `Up` comes last.
class Driver final : public AgentDriver {
public:
  Driver(const Profile& profile, const AgentSpec& agent, const Limits& limits,
         SessionOptions options, std::shared_ptr<Secrets> secrets);

  Steps start(const AgentSession& session, const ToolAccess& tools) override;
  Steps read(const Json& frame) override;
  Steps read_tool_message(RequestId request, const Json& message) override;
  Steps end_tool_request(RequestId request, bool answered) override;
  Steps wake() override;
  bool remembers(const Prompt& prompt) const override;

  Steps offer(const ToolList& tools) override;
  Steps poll() override;
  Steps prompt(const Prompt& prompt) override;
  Steps abort() override;
  /// It asks nothing but permission.
  Steps answer(const std::string& /*id*/, const Answer& /*answer*/) override { return {}; }
  Steps permit(const std::string& request, bool allowed, const std::string& remark) override;
  Steps steer(const std::string& text) override;
  Steps read_conversation() override;

  std::string result_line(const std::string& id, const Result<Json>& result) const override {
    return bridge_.result_line(id, result);
  }
  /// Agents do not show it to their models.
  std::optional<std::string> progress_line(const std::string& /*id*/,
                                           JsonView /*progress*/) const override {
    return std::nullopt;
  }
  Error explain_exit(bool command_not_found, std::string_view detail) const override;

private:
  enum class Phase { greeting, awaiting_offer, opening, awaiting_listing, pausing, ready };
  enum class Purpose { initialize, reopen, open, title, prompt, steer };

  struct Steer {
    std::int64_t request = 0;
    std::string text;
    std::optional<bool> held;
  };

  void request(Purpose purpose, std::string_view method, const JsonObject& params, Steps& out);
  JsonObject in_session() const { return JsonObject{}.add("sessionId", session_); }
  void on_response(const Json& frame, Steps& out);
  void on_update(const Json& update, Steps& out);
  bool live() const { return run_ && !run_->stopping; }
  Steps with_activity(Steps steps);

  void on_greeting(JsonView frame, Steps& out);
  void open_session(Steps& out);
  void on_session(bool reopened, JsonView frame, Steps& out);
  void settle_instructions(bool reopened, Steps& out);
  void await_listing(Steps& out);
  void become_ready(Steps& out);
  /// Says whether the update was about that.
  bool note_failed_server(const Json& update, Steps& out);
  AgentCapabilities capabilities() const;
  step::Broken refusal(std::string_view method, JsonView frame) const;

  JsonArray prompt_blocks(const Prompt& prompt);
  std::string as_plain_text(const std::string& text) const;
  void on_prompt_ended(JsonView frame, Steps& out);
  void on_steered(JsonView frame, Steps& out);
  void answer_steers(Steps& out);

  const Profile& profile_;
  std::string program_;
  bool takes_images_;
  bool may_attach_files_;
  SessionOptions options_;
  std::shared_ptr<Secrets> secrets_;
  ToolAccess tools_;
  Greeting greeting_;
  std::string session_;
  /// As in `AgentSession`, of the conversation that is reopened.
  std::string earlier_instructions_;
  /// For the first prompt, if the system prompt cannot have them.
  std::string unsaid_instructions_;
  Phase phase_ = Phase::greeting;
  std::int64_t requests_sent_ = 0;
  std::map<std::int64_t, Purpose> requests_;
  std::set<std::string> failed_servers_;
  /// For the first turn, since there is none at a start.
  std::optional<step::Noted> lost_conversation_;

  ToolServer bridge_;
  Transcript transcript_;
  std::string transcript_message_;
  Calls calls_{profile_, options_.native_servers, bridge_, transcript_};
  std::optional<Run> run_;
  std::deque<Steer> steers_;
  Activity reported_activity_;
};

} // namespace roomhost::acp
