#include <roomhost/transport/http/sse_link.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

using boost::asio::awaitable;

constexpr std::size_t longest_sse_endpoint = 8 * kib;
/// How long a POST whose answer nobody waits for may hold up those behind it.
constexpr Millis sse_notice_timeout{10'000};
constexpr Millis withdrawn_post_timeout{1000};

} // namespace

class SseLink::Events final : public MessageEvents {
public:
  explicit Events(SseLink& link) : MessageEvents{link.options_, link.inbox_}, link_{link} {}

  void on_data(std::string_view piece) override {
    MessageEvents::on_data(piece);
    if (!link_.endpoint_)
      text_ += piece.substr(0, longest_sse_endpoint + 1 - text_.size());
  }

  void on_event(std::string_view type) override {
    MessageEvents::on_event(type);
    if (const auto text = std::exchange(text_, {}); type == "endpoint" && !link_.endpoint_)
      link_.take_endpoint(text);
  }

private:
  SseLink& link_;
  std::string text_;
};

void SseLink::on_open() {
  const auto task = new_task();
  run(task, listen(*task));
}

awaitable<void> SseLink::listen(HttpTask& task) {
  auto ended = co_await read_stream(task);
  // Once it is closing, the last notices may still be on their way.
  if (!closing())
    end(std::move(ended));
}

awaitable<ChannelEnded> SseLink::read_stream(HttpTask& task) {
  ChannelEnded ended;
  auto request = new_stream_request();
  const auto head = co_await task.exchange().send(std::move(request));
  if (!head) {
    ended = unopened(head.error());
  } else if (!head->ok()) {
    const auto refusal = co_await read_refusal(task, *head);
    ended.detail = refusal.detail;
    if (refusal.status == 401)
      ended.cause = ChannelEnded::Cause::unauthorized;
  } else if (head->media_type() != "text/event-stream") {
    ended.detail = fmt::format("answered with {}, not events", in_quotes(head->media_type()));
  } else {
    // The endpoint is relative to where a redirect has led.
    url_ = task.exchange().url();
    SseParser parser;
    Events events{*this};
    const auto read = co_await read_events(task, parser, events);
    ended.detail = read ? "ended its event stream" : "lost its event stream";
    if (!endpoint_)
      ended.detail += " before it had named an endpoint";
  }
  co_return ended;
}

void SseLink::take_endpoint(std::string_view reference) {
  if (reference.size() > longest_sse_endpoint)
    return end({ChannelEnded::Cause::other,
                fmt::format("named an endpoint of over {} bytes", longest_sse_endpoint)});
  auto endpoint = url_.follow(trim(reference));
  if (!endpoint)
    return end({ChannelEnded::Cause::other, "named as its endpoint " + endpoint.error().detail});
  endpoint_ = std::move(*endpoint);
  if (on_endpoint && !over())
    on_endpoint();
  dispatch();
}

void SseLink::on_send(Outgoing message) {
  if (message.request || admits(message, waiting_.size()))
    waiting_.push_back(std::move(message));
  dispatch();
}

bool SseLink::on_withdraw(RequestId request) {
  if (std::erase_if(waiting_, [&](const Outgoing& each) { return each.request == request; }))
    return false;
  if (!posting_ || posted_request_ != request)
    return true;
  const bool begun = posting_->exchange().may_have_arrived();
  if (begun)
    posting_->cancel_within(withdrawn_post_timeout);
  else
    posting_->cancel();
  return begun;
}

void SseLink::dispatch() {
  if (over())
    waiting_.clear();
  if (!endpoint_ || posting_ || waiting_.empty())
    return;
  auto message = std::move(waiting_.front());
  waiting_.pop_front();
  const auto task = posting_ = new_task();
  posted_request_ = message.request;
  if (!message.request)
    task->cancel_within(sse_notice_timeout);
  run(task, post(*task, std::move(message)));
}

awaitable<void> SseLink::post(HttpTask& task, Outgoing message) {
  auto request = new_post(message);
  request.url = *endpoint_;
  const auto head = co_await task.exchange().send(std::move(request));
  if (!head) {
    report(message.request, task, head.error());
  } else if (head->ok()) {
    co_await skip_body(task);
  } else {
    const auto refusal = co_await read_refusal(task, *head);
    if (refusal.status == 404)
      end({ChannelEnded::Cause::other, refusal.detail});
    else
      report(message.request, refusal);
  }
  posting_ = nullptr;
  dispatch();
}

awaitable<void> SseLink::take_leave(HttpTask& task, Millis) {
  std::erase_if(waiting_, [](const Outgoing& message) { return bool{message.request}; });
  while (posting_ && !task.cancelled())
    co_await task.pause_until();
  waiting_.clear();
}

} // namespace roomhost
