#include <roomhost/actors/connection/upstream_calls.hpp>

#include <roomhost/messages/mcp/inputs.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr unsigned most_input_rounds = 32;
constexpr Millis pause_before_asking_again{250};
constexpr std::size_t longest_elicitation_id = 256;

bool caller_takes_logs(const msg::Invoke& call) {
  return call.context && call.context->takes_logs;
}

} // namespace

// -- Whose it is ----------------------------------------------------------------------------------

UpstreamCalls::Suspects UpstreamCalls::suspects(RequestId related, bool only_those_that_log) {
  if (auto* pending = find(related))
    return {{pending}};
  if (related)
    return {{}, related.value % 2 == 0 || abandoned_.contains(related)};

  Suspects found;
  ClientId client;
  for (auto each = calls_.rbegin(); each != calls_.rend(); ++each) {
    auto& pending = each->second;
    if (!pending.engages_a_client() || (only_those_that_log && !caller_takes_logs(pending.call)))
      continue;
    if (!found.calls.empty() && (!client || client != pending.client()))
      return {{}, true};
    client = pending.client();
    found.calls.push_back(&pending);
  }
  if (!abandoned_.all_are_of(client, upstream_.actor.now()))
    return {{}, true};
  return found;
}

// -- Notices --------------------------------------------------------------------------------------

bool UpstreamCalls::take_log(Notice& log, RequestId related) {
  // With no session, a server logs only for the requests that ask it to.
  const auto found = suspects(related, !upstream_.dialect.has_session());
  if (found.calls.empty())
    return found.uncertain;
  const auto level = severity_named(log.params["level"].string());
  for (auto* pending : found.calls) {
    const auto& call = pending->call;
    if (!caller_takes_logs(call) || (level && call.context->log_level > level))
      continue;
    if (pending->advisories.admits(log.params.text().size(), upstream_.actor.now()))
      upstream_.actor.tell(call.reply_to, msg::ServerAside{std::move(log)});
    break;
  }
  return true;
}

bool UpstreamCalls::take_completed_elicitation(Notice& notice) {
  const auto id = notice.params["elicitationId"].string();
  for (auto& entry : calls_) {
    if (std::erase(entry.second.elicitation_ids, id) == 0)
      continue;
    upstream_.actor.tell(entry.second.call.reply_to, msg::ServerAside{std::move(notice)});
    return true;
  }
  return false;
}

// -- The server's own requests --------------------------------------------------------------------

void UpstreamCalls::take_request(mcp::InputWanted wanted, RequestId related) {
  const auto& limits = upstream_.limits;
  const auto found = suspects(related);
  const auto asked = std::find_if(found.calls.begin(), found.calls.end(), [&](const Pending* each) {
    return mcp::caller_takes(upstream_.server, each->call.context.get(), wanted);
  });

  if (!upstream_.dialect.has_session()) {
    refuse(wanted.key, {Errc::not_found, "Method not found"});
  } else if (asked != found.calls.end()) {
    // Withdrawn ones count, or a server could flood the caller by asking and cancelling.
    if (std::max(inputs_.size(), (*asked)->withdrawn_inputs) >= limits.input_requests)
      return refuse(wanted.key, over_limit(Errc::at_capacity, "too many requests are unanswered",
                                           limits, &Limits::input_requests));
    ask(**asked, std::move(wanted),
        found.calls.size() == 1 ? Input::Origin::request
                                : Input::Origin::request_of_any_call_of_its_client);
  } else if (wanted.method == mcp::roots_method && upstream_.server.roots) {
    upstream_.channel->send({mcp::result_line(wanted.key, mcp::roots_result(workspace_)),
                             {},
                             Outgoing::Role::advisory});
  } else if (found.uncertain) {
    refuse(wanted.key, {Errc::unavailable, "this server has been called by several clients, and "
                                           "its request does not say which of them it is for"});
  } else {
    refuse(wanted.key, {Errc::not_found, "no caller takes " + in_quotes(wanted.method)});
  }
}

void UpstreamCalls::take_cancellation(JsonView key) {
  const auto found = std::find_if(inputs_.begin(), inputs_.end(), [&](const auto& input) {
    return input.second.origin != Input::Origin::round &&
           input.second.wanted.key.text() == key.text();
  });
  if (found == inputs_.end())
    return;
  auto& pending = calls_.at(found->second.call);
  ++pending.withdrawn_inputs;
  upstream_.actor.tell(pending.call.reply_to, msg::ServerAside{InputWithdrawn{found->first}});
  inputs_.erase(found);
}

/// A new session knows none of their ids, and may use them again.
void UpstreamCalls::withdraw_requests() {
  std::erase_if(inputs_, [&](const auto& input) {
    if (input.second.origin == Input::Origin::round)
      return false;
    upstream_.actor.tell(calls_.at(input.second.call).call.reply_to,
                         msg::ServerAside{InputWithdrawn{input.first}});
    return true;
  });
}

void UpstreamCalls::refuse(JsonView key, const Error& why) const {
  upstream_.channel->send({mcp::error_line(key, why), {}, Outgoing::Role::advisory});
}

// -- Asking the caller ----------------------------------------------------------------------------

void UpstreamCalls::ask(Pending& pending, mcp::InputWanted wanted, Input::Origin origin) {
  const auto id = ++last_input_;
  const auto& server = upstream_.server.name;
  if (auto named = wanted.params["elicitationId"].string();
      !named.empty() && named.size() <= longest_elicitation_id &&
      pending.elicitation_ids.size() < upstream_.limits.input_requests)
    pending.elicitation_ids.push_back(std::move(named));
  InputRequest request{id, server, wanted.method,
                       mcp::with_elicitation_id(wanted, fmt::format("{}-{}", server, id.value)),
                       upstream_.actor.mailer<msg::InputAnswered>(id)};
  upstream_.actor.tell(pending.call.reply_to, msg::ServerAside{std::move(request)});
  inputs_.emplace(id, Input{pending.call.call, std::move(wanted), origin});
}

void UpstreamCalls::take_input(InputId id, Result<Json> answer) {
  const auto taken = inputs_.extract(id);
  if (!taken)
    return;
  const auto& input = taken.mapped();
  if (answer && !answer->is_object())
    answer = Error{Errc::invalid_request, "the caller's answer is not an object"};
  else if (answer && answer->text().size() > upstream_.limits.pending_bytes)
    answer = over_limit(Errc::limit_exceeded, "the caller's answer is too large", upstream_.limits,
                        &Limits::pending_bytes);

  if (input.origin != Input::Origin::round)
    return upstream_.channel->send({answer ? mcp::result_line(input.wanted.key, *answer)
                                           : mcp::error_line(input.wanted.key, answer.error())});
  auto& pending = calls_.at(input.call);
  if (answer)
    return take_round_input(pending, input.wanted.key, *answer);
  finish(pending, upstream_.errors.about(fmt::format("needs an answer to {}, and got none: {}",
                                                     input.wanted.method,
                                                     printable(answer.error().detail))));
}

void UpstreamCalls::close_inputs(CallId call, ClientId client, bool answered) {
  // Calls that came after a request may be another client's, and cannot have caused it.
  const auto others = suspects({}).calls;
  const bool client_remains = !others.empty() && others.front()->client() == client;
  std::vector<Input> closed;
  for (auto each = inputs_.begin(); each != inputs_.end();) {
    if (each->second.call == call)
      closed.push_back(std::move(inputs_.extract(each++).mapped()));
    else
      ++each;
  }
  for (auto& input : closed) {
    if (input.origin == Input::Origin::round)
      continue;
    // The guess among its client's calls was wrong: this one needed no answer to end.
    if (answered && client_remains &&
        input.origin == Input::Origin::request_of_any_call_of_its_client)
      take_request(std::move(input.wanted), {});
    else
      upstream_.channel->send(
          {mcp::error_line(input.wanted.key, {Errc::cancelled, "the call is over"})});
  }
}

// -- Rounds of `input_required` -------------------------------------------------------------------

void UpstreamCalls::begin_round(Pending& pending, const Json& result) {
  const auto give_up = [&](Error clause) {
    finish(pending, upstream_.errors.about(std::move(clause)));
  };
  const auto& server = upstream_.server;
  const auto* context = pending.call.context.get();
  const bool caller_plays = context != nullptr && context->plays_rounds;
  const auto method = pending.call.method;
  if (method != Method::call_tool && method != Method::get_prompt &&
      method != Method::read_resource)
    return give_up({Errc::server_failed, fmt::format("wants input for {}", name_of(method))});
  auto requests = mcp::read_input_requests(result);
  if (!requests)
    return give_up(requests.error());
  if (requests->size() + (caller_plays ? 0 : inputs_.size()) > upstream_.limits.input_requests)
    return give_up(over_limit(Errc::limit_exceeded, "wants too many inputs at once",
                              upstream_.limits, &Limits::input_requests));
  for (const auto& wanted : *requests) {
    const bool room_answers = !caller_plays && server.roots && wanted.method == mcp::roots_method;
    if (!room_answers && !mcp::caller_takes(server, context, wanted))
      return give_up({Errc::server_failed,
                      fmt::format("needs an answer to {}, which it may not ask of this caller",
                                  in_quotes(upstream_.errors.secrets()->mask(wanted.method)))});
  }
  if (caller_plays)
    return finish(pending, result);

  const auto played = pending.rounds ? pending.rounds->played : 0;
  if (played >= most_input_rounds)
    return give_up({Errc::limit_exceeded,
                    fmt::format("still wants input after {} rounds", most_input_rounds)});
  const auto state = result["requestState"];
  pending.rounds = std::make_unique<Rounds>(
      Rounds{played + 1, state.missing() ? Json{} : result.share(state), requests->size()});
  for (auto& wanted : *requests) {
    if (mcp::caller_takes(server, context, wanted))
      ask(pending, std::move(wanted), Input::Origin::round);
    else
      take_round_input(pending, wanted.key, mcp::roots_result(workspace_));
  }
  if (!requests->empty())
    return;
  postponed_.insert(pending.call.call);
  if (!postponement_.running())
    postponement_.start(pause_before_asking_again, [this] { waiting_.merge(postponed_); });
}

void UpstreamCalls::take_round_input(Pending& pending, JsonView key, JsonView answer) {
  auto& rounds = *pending.rounds;
  rounds.answers.add(JsonMember{key, answer});
  if (--rounds.unanswered > 0)
    return;
  rounds.responses = rounds.answers.json();
  waiting_.insert(pending.call.call);
}

} // namespace roomhost
