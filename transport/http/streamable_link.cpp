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
      std::exchange(listener_, nullptr)->stop();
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
  const auto may_leave = [this](const Letter& letter) {
    return !letter.session->confirming &&
           (letter.message.request || notices_in_flight_ < most_notices_in_flight);
  };
  for (;;) {
    const auto next = std::find_if(waiting_.begin(), waiting_.end(), may_leave);
    if (next == waiting_.end())
      return;
    auto letter = std::move(*next);
    waiting_.erase(next);
    start(std::move(letter));
  }
}

void StreamableLink::start(Letter letter) {
  const auto errand = new_errand();
  if (const auto request = letter.message.request) {
    pending_[request] = {errand};
    run(errand, ask(*errand, std::move(letter)));
  } else {
    ++notices_in_flight_;
    errand->stop_within(notice_timeout);
    run(errand, tell(*errand, std::move(letter)));
  }
}

bool StreamableLink::on_withdraw(RequestId request) {
  if (std::erase_if(waiting_, [&](const Letter& each) { return each.message.request == request; }))
    return false;
  const auto found = pending_.extract(request);
  if (!found)
    return true;
  const auto& pending = found.mapped();
  pending.errand->stop();
  return pending.accepted || pending.errand->exchange().may_have_arrived();
}

awaitable<Result<HttpResponseHead>> StreamableLink::post(Errand& errand, Letter& letter) {
  auto request = new_post(letter.message);
  letter.session->stamp(request);
  for (const auto& [name, value] : letter.message.headers)
    request.set(name, value);
  return errand.exchange().send(std::move(request));
}

awaitable<void> StreamableLink::tell(Errand& errand, Letter letter) {
  const auto head = co_await post(errand, letter);
  if (head && head->ok()) {
    co_await skip_body(errand);
  } else if (head) {
    const auto refusal = co_await read_refusal(errand, *head);
    if (letter.session == session_)
      report({}, refusal);
  }
  --notices_in_flight_;
  const bool confirms = letter.message.role == Outgoing::Role::confirms_session;
  if (confirms)
    letter.session->confirming = false;
  dispatch();
  if (confirms && letter.session == session_ && !listener_ && !closing()) {
    listener_ = new_errand();
    run(listener_, listen(*listener_, session_));
  }
}

awaitable<void> StreamableLink::ask(Errand& errand, Letter letter) {
  const auto request = letter.message.request;
  const auto head = co_await post(errand, letter);
  if (errand.stopped())
    co_return;
  pending_[request].accepted = true;
  if (head && head->ok() && letter.message.role == Outgoing::Role::opens_session)
    letter.session->adopt(*head);
  if (head && head->ok() && errand.exchange().has_moved())
    url_ = errand.exchange().url();

  if (!head)
    report(request, errand, head.error());
  else if (!head->ok())
    co_await take_refusal(errand, letter, *head);
  else if (head->media_type() == "text/event-stream")
    co_await take_stream(errand, request, letter.session);
  else
    co_await take_body(errand, request, *head);
  release(request, errand);
}

void StreamableLink::release(RequestId request, const Errand& errand) {
  const auto found = pending_.find(request);
  if (found != pending_.end() && found->second.errand.get() == &errand)
    pending_.erase(found);
}

awaitable<void> StreamableLink::take_refusal(Errand& errand, const Letter& letter,
                                             HttpResponseHead head) {
  auto refusal = co_await read_refusal(errand, std::move(head));
  const auto request = letter.message.request;
  const bool opening = letter.message.role == Outgoing::Role::opens_session;
  if (errand.stopped())
    co_return;
  if (letter.session == no_session_
          ? demands_session(refusal.status, refusal.body)
          : !opening && letter.session->is_unknown_to(refusal.status, refusal.body)) {
    letter.session->forgotten = true;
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
  std::erase_if(waiting_, [](const Letter& letter) { return bool{letter.message.request}; });
  for (const auto& entry : std::exchange(pending_, {}))
    entry.second.errand->stop();
}

awaitable<void> StreamableLink::take_leave(Errand& errand, Millis grace) {
  drop_requests();
  if (listener_)
    listener_->stop();
  const auto notices_due = Errand::Clock::now() + grace / 2;
  while (notices_in_flight_ > 0 && !errand.stopped() && Errand::Clock::now() < notices_due)
    co_await errand.pause_until(notices_due);
  waiting_.clear();
  if (session_->id.empty() || session_->forgotten)
    co_return;
  auto request = new_request("DELETE");
  session_->stamp(request);
  [[maybe_unused]] const auto head = co_await errand.exchange().send(std::move(request));
}

} // namespace roomhost
