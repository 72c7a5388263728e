#include <roomhost/actors/connection/upstream_calls.hpp>

namespace roomhost {
namespace {

constexpr Millis longest_log_level_wait{1000};

} // namespace

UpstreamCalls::Pending* UpstreamCalls::find(RequestId id) {
  CallId call{id.value / 2};
  if (id.value % 2 != 0) {
    const auto odd = odd_requests_.find(id);
    call = odd != odd_requests_.end() ? odd->second : CallId{};
  }
  const auto found = calls_.find(call);
  return id && found != calls_.end() && found->second.request == id ? &found->second : nullptr;
}

void UpstreamCalls::add(msg::Invoke&& call) {
  const auto id = call.call;
  if (calls_.try_emplace(id, Pending{std::move(call)}).second)
    waiting_.insert(id);
}

void UpstreamCalls::send_waiting() {
  while (!waiting_.empty() && !log_level_request_) {
    auto& pending = calls_.at(*waiting_.begin());
    if (asks_for_log_level(pending))
      return;
    waiting_.erase(waiting_.begin());
    send(pending);
  }
}

void UpstreamCalls::send(Pending& pending) {
  const auto& call = pending.call;
  mcp::RelayedRequest request{call.method, call.tool, call.arguments, call.wants_progress,
                              call.context.get()};
  if (call.trace)
    request.trace = &call.trace;
  if (pending.rounds) {
    request.input_responses = pending.rounds->responses;
    request.request_state = pending.rounds->state;
  }
  if (call.method == Method::call_tool && pending.session == 0) {
    pending.request = msg::first_request_of(call.call);
  } else {
    pending.request = upstream_.next_request();
    odd_requests_[pending.request] = call.call;
  }
  pending.session = session_;
  upstream_.send(pending.request, upstream_.dialect.relay(pending.request, request));
}

/// A session has one level for all callers: the most verbose that any has wanted.
bool UpstreamCalls::asks_for_log_level(const Pending& pending) {
  const auto& context = pending.call.context;
  const auto& dialect = upstream_.dialect;
  if (!context || !context->takes_logs || !context->log_level || !dialect.has_session() ||
      !dialect.greeting().logging || (log_level_ && *log_level_ <= *context->log_level))
    return false;
  // One caller's wish for quiet must not silence the server for those that named no level.
  log_level_ = std::min(*context->log_level, Severity::info);
  log_level_request_ = upstream_.next_request();
  upstream_.send(log_level_request_, dialect.set_log_level(log_level_request_, *log_level_));
  log_level_wait_.start(longest_log_level_wait,
                        [this] { upstream_.drop(std::exchange(log_level_request_, {})); });
  return true;
}

void UpstreamCalls::revoke(CallId call) {
  const auto found = calls_.find(call);
  if (found == calls_.end())
    return;
  upstream_.cancel(found->second.request);
  abandon(found->second);
  remove(found->second, false);
}

void UpstreamCalls::progress(RequestId id, Json params) {
  auto* pending = find(id);
  if (pending != nullptr && pending->call.wants_progress &&
      pending->advisories.admits(params.text().size(), upstream_.actor.now()))
    upstream_.actor.tell(pending->call.reply_to, msg::ServerProgressed{std::move(params)});
}

void UpstreamCalls::answer(RequestId id, Result<Json> result) {
  auto* pending = find(id);
  if (pending == nullptr) {
    abandoned_.forget(id);
    if (id == log_level_request_) {
      log_level_request_ = {};
      log_level_wait_.stop();
    }
    return;
  }
  if (!result)
    return finish(*pending, std::move(result));
  auto read = upstream_.dialect.read_result(std::move(*result));
  if (!read)
    return finish(*pending, upstream_.errors.about(std::move(read.error())));
  if (!read->wants_input)
    return finish(*pending, std::move(read->result));
  come_back(*pending);
  begin_round(*pending, read->result);
}

void UpstreamCalls::fail(RequestId id, Error cause, bool may_have_run) {
  auto* pending = find(id);
  if (pending == nullptr)
    return;
  if (may_have_run)
    abandon(*pending);
  fail(*pending, std::move(cause), may_have_run);
}

void UpstreamCalls::fail(Pending& pending, Error cause, bool may_have_run) {
  may_have_run = may_have_run || pending.rounds != nullptr;
  cause.detail += may_have_run ? "; the call's outcome is unknown, and it may have run"
                               : "; the call did not run";
  cause.retryable = !may_have_run;
  finish(pending, std::move(cause));
}

void UpstreamCalls::fail_all(const Error& cause) {
  inputs_.clear();
  abandoned_.clear();
  while (!calls_.empty()) {
    auto& pending = calls_.begin()->second;
    fail(pending, cause, static_cast<bool>(pending.request));
  }
}

void UpstreamCalls::begin_session() {
  ++session_;
  log_level_.reset();
  log_level_request_ = {};
  log_level_wait_.stop();
  withdraw_requests();
}

UpstreamCalls::Expiry UpstreamCalls::expire(RequestId id) {
  auto& pending = *find(id);
  if (std::exchange(pending.refused_before, true))
    return Expiry::refused_twice;
  come_back(pending);
  waiting_.insert(pending.call.call);
  return pending.session == session_ ? Expiry::session_is_current : Expiry::session_was_replaced;
}

void UpstreamCalls::come_back(Pending& pending) {
  odd_requests_.erase(std::exchange(pending.request, {}));
}

void UpstreamCalls::abandon(const Pending& pending) {
  if (pending.engages_a_client())
    abandoned_.add(pending.request, pending.client(), upstream_.actor.now());
}

void UpstreamCalls::finish(Pending& pending, Result<Json> result) {
  upstream_.actor.tell(pending.call.reply_to, msg::ServerAnswered{std::move(result)});
  remove(pending, true);
}

void UpstreamCalls::remove(Pending& pending, bool answered) {
  const auto call = pending.call.call;
  const auto client = pending.client();
  come_back(pending);
  waiting_.erase(call);
  postponed_.erase(call);
  calls_.erase(call);
  if (!inputs_.empty())
    close_inputs(call, client, answered);
}

} // namespace roomhost
