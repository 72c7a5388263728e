#include <roomhost/actors/agent/bridged_calls.hpp>

#include <roomhost/actors/turn/turn.hpp>
#include <roomhost/agents/bridge/result.hpp>
#include <roomhost/messages/elicitation.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

namespace roomhost {

BridgedCalls::BridgedCalls(Actor& actor, const ChildContext& context, const msg::RunListener& owner)
    : actor_{actor}, context_{context}, owner_{owner}, as_caller_{std::make_shared<CallContext>(
                                                           CallContext{new_client_id(),
                                                                       elicitation_capability()})} {
}

void BridgedCalls::note_offer(const ToolList& tools) {
  for (const auto& tool : *tools) {
    const auto hints = tool.definition["annotations"];
    offered_[tool.agent_name] = {tool.server, tool.tool,
                                 hints["readOnlyHint"].is_true() ||
                                     hints["idempotentHint"].is_true()};
  }
}

ToolUse BridgedCalls::as_offered(ToolUse tool) const {
  if (const auto offered = offered_.find(tool.name);
      offered != offered_.end() && tool.server.empty()) {
    tool.name = offered->second.tool;
    tool.server = offered->second.server;
  }
  return tool;
}

Result<void> BridgedCalls::begin(const step::ToolCalled& called) {
  const auto ticket = ++last_ticket_;
  if (!tickets_.emplace(called.id, ticket).second)
    return Error{Errc::invalid_request, "a call with this id is already pending"};
  calls_[ticket] = {{called.id, called.request},
                    owner_,
                    {{},
                     ticket,
                     actor_.handle<msg::Caller>(),
                     called.tool,
                     called.arguments,
                     true,
                     Method::call_tool,
                     as_caller_}};
  const auto offered = offered_.find(called.tool);
  if (owner_)
    actor_.tell(
        owner_,
        msg::CallProposed{ticket, as_offered({.name = called.tool, .arguments = called.arguments}),
                          called.tool, offered != offered_.end() && offered->second.repeatable});
  else if (may_ask(*context_.settings->agent) || journal_ledger(*context_.world) != nullptr)
    actor_.tell(actor_.handle<msg::Agent>(), msg::CallAnswered{ticket, outside_any_turn()});
  else
    actor_.tell(actor_.handle<msg::Agent>(), msg::CallCleared{ticket});
  return {};
}

void BridgedCalls::on(const step::ToolCancelled& cancelled) {
  if (const auto call = tickets_.extract(cancelled.id)) {
    const auto ticket = call.mapped();
    withdraw_questions(ticket);
    actor_.tell(calls_.extract(ticket).mapped().turn,
                msg::CallConcluded{ticket, Error{Errc::cancelled, "the agent gave the call up"}});
    actor_.tell(context_.room, msg::Leave{{}, ticket});
  }
}

void BridgedCalls::on(const msg::CallCleared& cleared) {
  const auto call = calls_.find(cleared.call);
  if (call == calls_.end())
    return;
  call->second.unsent.trace = cleared.trace;
  actor_.tell(context_.room, msg::AgentCall{std::move(call->second.unsent), cleared.id});
}

void BridgedCalls::on(msg::CallRemark& remark) {
  if (const auto call = calls_.find(remark.call); call != calls_.end())
    call->second.remarks.push_back(std::move(remark.text));
}

void BridgedCalls::on(msg::CallAside& heard) {
  if (!calls_.contains(heard.ticket))
    return;
  if (const auto* withdrawn = std::get_if<InputWithdrawn>(&heard.aside))
    return actor_.tell(owner_, msg::ServerAskWithdrawn{heard.ticket, withdrawn->id});
  auto* request = std::get_if<InputRequest>(&heard.aside);
  if (request == nullptr)
    return;
  if (!owner_)
    return request->answer(elicitation_result(std::nullopt));
  asking_.insert(heard.ticket);
  actor_.tell(owner_, msg::ServerAsked{heard.ticket, std::move(*request)});
}

const BridgedCalls::Origin* BridgedCalls::find(Ticket call) const {
  const auto found = calls_.find(call);
  return found == calls_.end() ? nullptr : &found->second.origin;
}

std::optional<BridgedCalls::Ended> BridgedCalls::conclude(msg::CallAnswered& answered) {
  const auto found = calls_.extract(answered.ticket);
  if (!found)
    return std::nullopt;
  const auto& call = found.mapped();
  tickets_.erase(call.origin.id);
  withdraw_questions(answered.ticket);
  auto& given = answered.result;
  auto result = given ? Result<Json>{given->result} : given.error();
  actor_.tell(call.turn, msg::CallConcluded{answered.ticket, result});
  if (result && !call.remarks.empty())
    result = with_text_added(*result, join(call.remarks, "\n"));
  return Ended{call.origin, std::move(result), given ? std::move(given->receipt) : nullptr};
}

void BridgedCalls::clear() {
  calls_.clear();
  tickets_.clear();
}

void BridgedCalls::withdraw_questions(Ticket call) {
  if (asking_.erase(call) > 0)
    actor_.tell(owner_, msg::ServerAskWithdrawn{call});
}

} // namespace roomhost
