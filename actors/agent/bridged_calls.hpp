#pragma once

#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

inline Error outside_any_turn() {
  return {Errc::invalid_request, "there is no turn to record or approve this call"};
}

/// An agent's calls of the room's tools. Each goes to the turn, which records and clears it, and
/// then to the room.
class BridgedCalls {
public:
  /// As in its `ToolCalled`.
  struct Origin {
    std::string id;
    RequestId request;
  };

  /// What the agent is to be given.
  struct Ended {
    Origin origin;
    Result<Json> result;
    Receipt receipt;
  };

  /// `owner` is the turn that the agent's doings belong to now, or null.
  BridgedCalls(Actor& actor, const ChildContext& context, const msg::RunListener& owner);

  void note_offer(const ToolList& tools);
  /// Under its server's own names, if it is a bridged tool.
  ToolUse as_offered(ToolUse tool) const;

  /// Fails if a call with that id is pending.
  Result<void> begin(const step::ToolCalled& called);
  void on(const step::ToolCancelled& cancelled);
  void on(const msg::CallCleared& cleared);
  void on(msg::CallRemark& remark);
  void on(msg::CallAside& heard);

  /// Both give nothing for a call that is over.
  const Origin* find(Ticket call) const;
  std::optional<Ended> conclude(msg::CallAnswered& answered);

  /// The agent has gone, and nobody is told.
  void clear();

private:
  struct OfferedTool {
    std::string server;
    std::string tool;
    bool repeatable = false;
  };

  struct Call {
    Origin origin;
    /// It records the call, and must clear it.
    msg::RunListener turn;
    msg::Call unsent;
    std::vector<std::string> remarks;
  };

  void withdraw_questions(Ticket call);

  Actor& actor_;
  const ChildContext& context_;
  const msg::RunListener& owner_;

  /// The agent may use an id again. A ticket is never reused, so a late answer finds no call.
  Ticket last_ticket_;
  std::map<std::string, Ticket> tickets_;
  std::map<Ticket, Call> calls_;
  /// By the agent's name, which never moves to another tool.
  std::map<std::string, OfferedTool> offered_;
  /// The calls in which a server has asked something.
  std::set<Ticket> asking_;
  std::shared_ptr<const CallContext> as_caller_;
};

} // namespace roomhost
