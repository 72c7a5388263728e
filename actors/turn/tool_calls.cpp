#include <roomhost/actors/turn/tool_calls.hpp>

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

using CallStage = CallRecord::Stage;

/// Open at once, and also kept for a resumed agent.
constexpr std::size_t most_call_records = 4096;
/// The record is rewritten with each entry, so older results are kept only while they are small.
constexpr std::size_t results_always_kept = 16;
constexpr std::size_t older_result_bytes = 256 * kib;
constexpr std::size_t title_argument_bytes = 2000;

constexpr std::string_view outcome_unknown =
    "outcome_unknown: this call was under way when the agent was interrupted, and it may have run. "
    "It was not sent again. Find out whether it had its effect. If you call it once more, a person "
    "is asked to approve that.";

std::string refusal_of(std::string_view name, const Verdict& verdict) {
  if (!verdict.by_person)
    return fmt::format("Tool call denied: {} needs an approval, and {}.", name, verdict.reason);
  return fmt::format("Tool call denied by user: {}{}{}", name,
                     verdict.reason.empty() ? "" : "\nTheir reason: ", verdict.reason);
}

ToolOutcome tool_outcome_of(const Result<Json>& result) {
  if (result)
    return (*result)["isError"].is_true() ? ToolOutcome::error : ToolOutcome::ok;
  if (result.error().code == Errc::cancelled)
    return ToolOutcome::cancelled;
  return result.error().code == Errc::timed_out ? ToolOutcome::timed_out : ToolOutcome::failed;
}

std::string_view error_type_of(ToolOutcome outcome) {
  if (outcome == ToolOutcome::ok)
    return {};
  return outcome == ToolOutcome::error ? spans::tool_error : name_of(outcome);
}

bool is_approved(const CallRecord& call) {
  return call.stage == CallStage::approved;
}

bool is_in_doubt(const CallRecord& call) {
  return !call.open() && call.guarded && call.outcome == ToolOutcome::unknown;
}

bool has_answer(const CallRecord& call) {
  return !call.open() &&
         (call.outcome == ToolOutcome::denied || (call.guarded && !is_in_doubt(call)));
}

} // namespace

// -- Finding --------------------------------------------------------------------------------------

CallRecord* ToolCalls::find(const std::string& tool) const {
  const auto found = std::find_if(calls_.rbegin(), calls_.rend(),
                                  [&](const auto& call) { return call.tool.id == tool; });
  return found == calls_.rend() ? nullptr : &*found;
}

CallRecord* ToolCalls::linked(Ticket ticket, const std::string& id) const {
  for (const auto& [tool, link] : links_)
    if (link.ticket == ticket && link.id == id)
      return find(tool);
  return nullptr;
}

/// The oldest such call of an earlier agent that is the same as this one.
CallRecord* ToolCalls::carried(const ToolUse& tool,
                               const std::function<bool(const CallRecord&)>& which) const {
  const auto found = std::find_if(calls_.begin(), calls_.end(), [&](const CallRecord& call) {
    return call.carried && which(call) && !links_.contains(call.tool.id) &&
           call.tool.name == tool.name && call.tool.server == tool.server &&
           same_value(call.tool.arguments, tool.arguments);
  });
  return found == calls_.end() ? nullptr : &*found;
}

/// A call that was approved for an earlier agent goes on under its own entry.
CallRecord* ToolCalls::open(ToolUse tool, Link link) {
  if (links_.size() >= most_call_records)
    return nullptr;
  auto* call = carried(tool, is_approved);
  if (call == nullptr) {
    tool.id = fmt::format("{}.{}", turn_.setup.turn.value, ++turn_.progress.tools_used);
    turn_.record(entry::tool_started(tool), true);
    call = &calls_.emplace_back(CallRecord{.tool = std::move(tool), .started = turn_.wall_time()});
  }
  turn_.progress.in_conversation = true;
  if (turn_.trace)
    link.span = spans::begin_tool(turn_.span_place(), call->tool);
  links_.emplace(call->tool.id, std::move(link));
  return call;
}

// -- From the agent -------------------------------------------------------------------------------

void ToolCalls::on(msg::CallProposed& proposed) {
  auto* call = open(proposed.tool, {.ticket = proposed.call, .name = proposed.agent_name});
  if (call == nullptr)
    return turn_.actor.tell(
        turn_.agent,
        msg::CallAnswered{proposed.call,
                          Error{Errc::at_capacity, "the turn has too many calls under way"}});
  call->guarded = !proposed.repeatable;
  const auto& tool = call->tool;
  decide(*call, {fmt::format("Allow tool: {}\n{}", proposed.agent_name,
                             utf8_prefix(tool.arguments.text(), title_argument_bytes)),
                 needs_approval(*turn_.settings->agent, tool.server, tool.name)});
}

void ToolCalls::on(msg::CallConcluded& concluded) {
  if (auto* call = linked(concluded.call, {}))
    end(*call, tool_outcome_of(concluded.result), concluded.result);
}

void ToolCalls::on(step::ToolStarted& started) {
  if (linked({}, started.tool.id) == nullptr)
    open(started.tool, {.id = started.tool.id});
}

void ToolCalls::on(step::ToolProposed& proposed) {
  const auto& tool = proposed.tool;
  auto* call = linked({}, tool.id);
  if (call == nullptr)
    call = open(tool, {.id = tool.id});
  if (call == nullptr || call->stage == CallStage::asking || !call->open())
    return turn_.actor.tell(
        turn_.agent, msg::GivePermit{proposed.request, false, "The call could not be recorded."});
  auto& link = links_.at(call->tool.id);
  link.request = std::move(proposed.request);
  link.name = tool.name;
  // It may run with other arguments than it reported, and an approval holds only for its own.
  if (call->tool.name != tool.name || !same_value(call->tool.arguments, tool.arguments)) {
    call->tool = {call->tool.id, tool.name, tool.server, tool.arguments};
    call->stage = CallStage::running;
  }
  decide(*call,
         {std::move(proposed.title), needs_approval(*turn_.settings->agent, tool.server, tool.name,
                                                    proposed.writes, proposed.stands_for)});
}

void ToolCalls::on(step::ToolEnded& ended) {
  auto* call = linked({}, ended.id);
  if (call == nullptr)
    return;
  const auto outcome = tool_outcome_of(ended.result);
  const bool given_up =
      call->stage == CallStage::asking || (turn_.stopped_because && outcome != ToolOutcome::ok);
  end(*call, given_up ? ToolOutcome::cancelled : outcome, std::move(ended.result));
}

// -- Deciding -------------------------------------------------------------------------------------

void ToolCalls::decide(CallRecord& call, Request request) {
  const auto tool = call.tool;
  if (is_approved(call))
    return run_once_stored(call);
  if (auto* approved = carried(tool, is_approved)) {
    call.remark = approved->remark;
    end(*approved, ToolOutcome::cancelled, Json{});
    return run_once_stored(*find(tool.id));
  }
  if (const auto* earlier = carried(tool, has_answer)) {
    const auto record = *earlier;
    forget(earlier);
    return answer(*find(tool.id), record.outcome, record.result, true);
  }
  if (auto* unwarned =
          carried(tool, [](const auto& each) { return is_in_doubt(each) && !each.warned; })) {
    unwarned->warned = true;
    call.guarded = false;
    return answer(call, ToolOutcome::unknown, error_result(outcome_unknown), true);
  }
  if (carried(tool, is_in_doubt) != nullptr)
    request.title +=
        "\nThis call was under way when the turn was interrupted, and may already have run.";
  else if (!request.needs_approval)
    return run_once_stored(call);
  call.stage = CallStage::asking;
  questions_.pose(
      {.title = std::move(request.title), .options = {"Approve", "Deny"}, .tool = tool});
}

void ToolCalls::on_verdict(const std::string& tool, const Verdict& verdict) {
  auto* call = find(tool);
  const auto link = links_.find(tool);
  if (!verdict.approved)
    return answer(*call, ToolOutcome::denied,
                  error_result(refusal_of(
                      link != links_.end() ? link->second.name : call->tool.name, verdict)));
  call->stage = CallStage::approved;
  if (!verdict.reason.empty())
    call->remark = "The user approved this call, and said: " + verdict.reason;
  forget(carried(call->tool, is_in_doubt));
  if (link != links_.end())
    run_once_stored(*find(tool));
}

void ToolCalls::run_once_stored(CallRecord& call) {
  call.stage = CallStage::running;
  call.carried = false;
  turn_.note_progress();
  turn_.when_stored([this, tool = call.tool.id, agent = turn_.agent](const Result<void>& stored) {
    const auto link = links_.find(tool);
    if (link == links_.end() || agent != turn_.agent)
      return;
    auto& call = *find(tool);
    if (!stored)
      return answer(call, ToolOutcome::failed,
                    error_result("The call was not made, because it could not be recorded."));
    if (const auto ticket = link->second.ticket) {
      if (!call.remark.empty())
        turn_.actor.tell(agent, msg::CallRemark{ticket, call.remark});
      link->second.span.discard();
      turn_.actor.tell(agent, msg::CallCleared{ticket, turn_.trace, tool});
    } else {
      turn_.actor.tell(agent,
                       msg::GivePermit{std::exchange(link->second.request, {}), true, call.remark});
    }
  });
}

// -- Ending ---------------------------------------------------------------------------------------

/// Ends a call that has not run.
void ToolCalls::answer(CallRecord& call, ToolOutcome outcome, Result<Json> result, bool replayed) {
  if (const auto link = links_.find(call.tool.id); link != links_.end() && link->second.ticket)
    turn_.actor.tell(turn_.agent,
                     msg::CallAnswered{link->second.ticket,
                                       result ? Result<ToolResult>{{*result}} : result.error()});
  else if (link != links_.end())
    turn_.actor.tell(turn_.agent, msg::GivePermit{link->second.request, false,
                                                  result ? result_text(*result) : ""});
  end(call, outcome, std::move(result), replayed);
}

void ToolCalls::end(CallRecord& call, ToolOutcome outcome, Result<Json> result, bool replayed) {
  if (call.stage == CallStage::asking)
    questions_.withdraw_approval(call.tool.id);
  const bool ran = call.stage == CallStage::running && !replayed;
  if (ran && (outcome == ToolOutcome::ok || outcome == ToolOutcome::error))
    turn_.progress.resumes = 0;
  call.stage = CallStage::ended;
  call.outcome = outcome;
  call.result = std::move(result);
  if (const auto link = links_.extract(call.tool.id))
    spans::end_tool(link.mapped().span, call.result, error_type_of(outcome));
  turn_.record(entry::tool_ended(call, turn_.wall_time(), replayed));
  // The server may have acted on one that the agent gave up, as it may when the agent is ending.
  if (outcome == ToolOutcome::cancelled && ran) {
    call.outcome = ToolOutcome::unknown;
    call.result = Json{};
  }
  const bool worth_keeping = call.outcome != ToolOutcome::cancelled &&
                             (call.guarded || call.carried || outcome == ToolOutcome::denied);
  if (!worth_keeping || !turn_.setup.resumes || turn_.progress.ended)
    return forget(&call);
  bound_kept_results();
}

void ToolCalls::forget(const CallRecord* call) {
  if (call != nullptr)
    calls_.erase(calls_.begin() + (call - calls_.data()));
}

void ToolCalls::bound_kept_results() {
  std::size_t kept = 0;
  std::size_t bytes = 0;
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
    if (call->open() || ++kept <= results_always_kept || !call->result || !has_answer(*call))
      continue;
    if (bytes += call->result->text().size(); bytes > older_result_bytes)
      call->result = error_result("This call has already run, and its result was not kept.");
  }
  if (kept > most_call_records)
    forget(&*std::find_if(calls_.begin(), calls_.end(),
                          [](const auto& call) { return !call.open(); }));
}

/// Nothing more comes until the model replies, so the ends of the calls wait no longer.
void ToolCalls::on_results_kept() {
  if (std::erase_if(calls_, [](const auto& call) { return !call.open() && !call.carried; }) > 0)
    turn_.note_progress();
  turn_.when_stored([](const Result<void>&) {});
}

void ToolCalls::on_reply() {
  std::erase_if(calls_, [](const auto& call) {
    return !call.open() && call.carried && !has_answer(call) && !is_in_doubt(call);
  });
}

void ToolCalls::carry_over() {
  for (auto& [tool, link] : std::exchange(links_, {}))
    link.span.end(error_type_of(ToolOutcome::unknown));
  std::vector<std::string> running;
  for (auto& call : calls_) {
    call.carried = true;
    if (call.stage == CallStage::running)
      running.push_back(call.tool.id);
  }
  for (const auto& tool : running)
    end(*find(tool), ToolOutcome::unknown, Json{});
  turn_.note_progress();
}

void ToolCalls::end_all(bool but_running) {
  for (const auto& call : std::vector{calls_}) {
    if (!call.open())
      forget(find(call.tool.id));
    else if (!but_running || !links_.contains(call.tool.id))
      end(*find(call.tool.id),
          call.stage == CallStage::running ? ToolOutcome::unknown : ToolOutcome::cancelled, Json{});
  }
}

} // namespace roomhost
