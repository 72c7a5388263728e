#include <roomhost/actors/connection/upstream_calls.hpp>

#include <roomhost/messages/mcp/client_wire.hpp>

namespace roomhost {
namespace {

/// Progress is advisory, and the mailboxes that it crosses have no bound of their own.
constexpr std::size_t progress_bytes_per_second = 256 * kib;

RequestId request_of(CallId call) {
  return {call.value * 2};
}

} // namespace

void UpstreamCalls::add(msg::Invoke call) {
  const auto id = request_of(call.call);
  calls_.emplace(id, Pending{std::move(call)});
  waiting_.insert(id);
}

void UpstreamCalls::send_waiting(Channel& channel) {
  for (const auto id : std::exchange(waiting_, {})) {
    auto& pending = calls_.at(id);
    const auto& call = pending.call;
    pending.session = session_;
    channel.send({mcp::call_tool_request(id, call.tool, call.arguments, call.wants_progress), id});
  }
}

void UpstreamCalls::revoke(CallId call, Channel* channel) {
  const auto id = request_of(call);
  if (calls_.erase(id) != 0 && waiting_.erase(id) == 0 && channel != nullptr)
    channel->withdraw(id, mcp::cancelled_notification(id));
}

void UpstreamCalls::progress(RequestId id, Json params) {
  const auto found = calls_.find(id);
  if (found == calls_.end() || !found->second.call.wants_progress)
    return;
  auto& pending = found->second;
  if (const auto now = owner_.now(); now - pending.progress_since >= std::chrono::seconds{1}) {
    pending.progress_since = now;
    pending.progress_bytes = 0;
  }
  if (pending.progress_bytes + params.text().size() > progress_bytes_per_second)
    return;
  pending.progress_bytes += params.text().size();
  owner_.tell(pending.call.reply_to, msg::ServerProgressed{std::move(params)});
}

void UpstreamCalls::answer(RequestId id, Result<Json> result) {
  waiting_.erase(id);
  if (const auto pending = calls_.extract(id))
    owner_.tell(pending.mapped().call.reply_to, msg::ServerAnswered{std::move(result)});
}

void UpstreamCalls::fail(RequestId id, Error cause, bool may_have_run) {
  cause.detail += may_have_run ? "; the call's outcome is unknown, and it may have run"
                               : "; the call did not run";
  cause.retryable = !may_have_run;
  answer(id, std::move(cause));
}

void UpstreamCalls::fail_all(const Error& cause) {
  while (!calls_.empty()) {
    const auto id = calls_.begin()->first;
    fail(id, cause, !waiting_.contains(id));
  }
}

UpstreamCalls::Expiry UpstreamCalls::expire(RequestId id) {
  auto& pending = calls_.at(id);
  if (std::exchange(pending.refused_before, true))
    return Expiry::refused_twice;
  waiting_.insert(id);
  return pending.session == session_ ? Expiry::session_is_current : Expiry::session_was_replaced;
}

} // namespace roomhost
