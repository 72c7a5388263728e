#pragma once

#include <roomhost/actors/turn/questions.hpp>

namespace roomhost {

/// The tools that a turn's agent uses. It records each, has it approved where that is needed, and
/// answers from the record what an earlier agent had already sent.
class ToolCalls {
public:
  ToolCalls(TurnContext& turn, Questions& questions) : turn_{turn}, questions_{questions} {}

  // Bridged calls.
  void on(msg::CallProposed& proposed);
  void on(msg::CallConcluded& concluded);

  // The agent's own.
  void on(step::ToolStarted& started);
  void on(step::ToolProposed& proposed);
  void on(step::ToolEnded& ended);

  void on_verdict(const std::string& tool, const Verdict& verdict);
  void on_results_kept();
  /// The model has replied, so it has read what it was told on resuming.
  void on_reply();

  /// The agent has gone. What ran ends as `unknown`, and all is kept for the next agent.
  void carry_over();
  /// Ends what is open. With `but_running`, what the agent still runs in the background stays.
  void end_all(bool but_running = false);

private:
  /// How the present agent knows a call: a bridged one by its ticket, and another by its id.
  struct Link {
    Ticket ticket;
    std::string id;
    /// Of its `ToolProposed`, until that is answered.
    std::string request;
    /// What a refusal calls it.
    std::string name;
    /// A bridged call has it only until it is cleared, when the room's span stands for it.
    OpenSpan span;
  };

  struct Request {
    std::string title;
    bool needs_approval;
  };

  CallRecord* find(const std::string& tool) const;
  CallRecord* linked(Ticket ticket, const std::string& id) const;
  CallRecord* carried(const ToolUse& tool,
                      const std::function<bool(const CallRecord&)>& which) const;
  CallRecord* open(ToolUse tool, Link link);
  void decide(CallRecord& call, Request request);
  void run_once_stored(CallRecord& call);
  void answer(CallRecord& call, ToolOutcome outcome, Result<Json> result, bool replayed = false);
  void end(CallRecord& call, ToolOutcome outcome, Result<Json> result, bool replayed = false);
  void forget(const CallRecord* call);
  void bound_kept_results();

  TurnContext& turn_;
  Questions& questions_;
  std::vector<CallRecord>& calls_ = turn_.progress.calls;
  /// By the journal's id.
  std::map<std::string, Link> links_;
};

} // namespace roomhost
