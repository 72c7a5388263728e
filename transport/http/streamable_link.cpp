#include <roomhost/transport/http/streamable_link.hpp>

namespace roomhost {
namespace {

using boost::asio::awaitable;

constexpr std::size_t most_notices_in_flight = 16;
/// Nobody waits for a notice, so nobody else would give up on it.
constexpr Millis notice_timeout{10'000};

} // namespace

void StreamableLink::on_send(Outgoing message) {
  if (message.role == Outgoing::Role::opens_session) {
    session_ = std::make_shared<McpSession>();
    if (listener_)
      std::exchange(listener_, nullptr)->cancel();
  }
  if (message.role == Outgoing::Role::confirms_session) {
    session_->protocol_version = message.protocol_version;
    session_->confirming = true;
    return start({std::move(message), session_});
  }
  if (!message.headers.empty())
    return start({std::move(message), no_session_});
  if (message.request || admits(message, waiting_.size() + notices_in_flight_))
    waiting_.push_back({std::move(message), session_});
  dispatch();
}

void StreamableLink::dispatch() {
  const auto may_leave = [this](const SessionMessage& outgoing) {
    return !outgoing.session->confirming &&
           (outgoing.message.request || notices_in_flight_ < most_notices_in_flight);
  };
  for (;;) {
    const auto next = std::find_if(waiting_.begin(), waiting_.end(), may_leave);
    if (next == waiting_.end())
      return;
    auto outgoing = std::move(*next);
    waiting_.erase(next);
    start(std::move(outgoing));
  }
}

void StreamableLink::start(SessionMessage outgoing) {
  const auto task = new_task();
  if (const auto request = outgoing.message.request) {
    pending_[request] = {task};
    run(task, ask(*task, std::move(outgoing)));
  } else {
    ++notices_in_flight_;
    task->cancel_within(notice_timeout);
    run(task, tell(*task, std::move(outgoing)));
  }
}

bool StreamableLink::on_withdraw(RequestId request) {
  if (std::erase_if(waiting_,
                    [&](const SessionMessage& each) { return each.message.request == request; }))
    return false;
  const auto found = pending_.extract(request);
  if (!found)
    return true;
  const auto& pending = found.mapped();
  pending.task->cancel();
  return pending.accepted || pending.task->exchange().may_have_arrived();
}

awaitable<Result<HttpResponseHead>> StreamableLink::post(HttpTask& task, SessionMessage& outgoing) {
  auto request = new_post(outgoing.message);
  outgoing.session->stamp(request);
  for (const auto& [name, value] : outgoing.message.headers)
    request.set(name, value);
  return task.exchange().send(std::move(request));
}

awaitable<void> StreamableLink::tell(HttpTask& task, SessionMessage outgoing) {
  const auto head = co_await post(task, outgoing);
  if (head && head->ok()) {
    co_await skip_body(task);
  } else if (head) {
    const auto refusal = co_await read_refusal(task, *head);
    if (outgoing.session == session_)
      report({}, refusal);
  }
  --notices_in_flight_;
  const bool confirms = outgoing.message.role == Outgoing::Role::confirms_session;
  if (confirms)
    outgoing.session->confirming = false;
  dispatch();
  if (confirms && outgoing.session == session_ && !listener_ && !closing()) {
    listener_ = new_task();
    run(listener_, listen(*listener_, session_));
  }
}

awaitable<void> StreamableLink::ask(HttpTask& task, SessionMessage outgoing) {
  const auto request = outgoing.message.request;
  const auto head = co_await post(task, outgoing);
  if (task.cancelled())
    co_return;
  pending_[request].accepted = true;
  if (head && head->ok() && outgoing.message.role == Outgoing::Role::opens_session)
    outgoing.session->adopt(*head);
  if (head && head->ok() && task.exchange().has_moved())
    url_ = task.exchange().url();

  if (!head)
    report(request, task, head.error());
  else if (!head->ok())
    co_await take_refusal(task, outgoing, *head);
  else if (head->media_type() == "text/event-stream")
    co_await take_stream(task, request, outgoing.session);
  else
    co_await take_body(task, request, *head);
  release(request, task);
}

void StreamableLink::release(RequestId request, const HttpTask& task) {
  const auto found = pending_.find(request);
  if (found != pending_.end() && found->second.task.get() == &task)
    pending_.erase(found);
}

awaitable<void> StreamableLink::take_refusal(HttpTask& task, const SessionMessage& outgoing,
                                             HttpResponseHead head) {
  auto refusal = co_await read_refusal(task, std::move(head));
  const auto request = outgoing.message.request;
  const bool opening = outgoing.message.role == Outgoing::Role::opens_session;
  if (task.cancelled())
    co_return;
  if (outgoing.session == no_session_
          ? demands_session(refusal.status, refusal.body)
          : !opening && outgoing.session->is_unknown_to(refusal.status, refusal.body)) {
    outgoing.session->forgotten = true;
    inbox_.deliver(RequestFailed{request, RequestFailed::Cause::session_expired, refusal.detail});
    co_return;
  }
  const auto message = Json::parse(refusal.body);
  if (opening && on_no_endpoint && !closing() && !(message && responds_to(*message, request)) &&
      (refusal.status == 400 || refusal.status == 404 || refusal.status == 405))
    on_no_endpoint({request, RequestFailed::Cause::unknown_outcome, refusal.detail});
  else
    report(request, refusal);
}

void StreamableLink::drop_requests() {
  std::erase_if(waiting_,
                [](const SessionMessage& outgoing) { return bool{outgoing.message.request}; });
  for (const auto& entry : std::exchange(pending_, {}))
    entry.second.task->cancel();
}

awaitable<void> StreamableLink::take_leave(HttpTask& task, Millis grace) {
  drop_requests();
  if (listener_)
    listener_->cancel();
  const auto notices_due = HttpTask::Clock::now() + grace / 2;
  while (notices_in_flight_ > 0 && !task.cancelled() && HttpTask::Clock::now() < notices_due)
    co_await task.pause_until(notices_due);
  waiting_.clear();
  if (session_->id.empty() || session_->forgotten)
    co_return;
  auto request = new_request("DELETE");
  session_->stamp(request);
  [[maybe_unused]] const auto head = co_await task.exchange().send(std::move(request));
}

} // namespace roomhost
