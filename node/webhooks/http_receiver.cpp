#include <roomhost/node/webhooks/http_receiver.hpp>

#include <roomhost/node/webhooks/request.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

constexpr Millis attempt_time = std::chrono::seconds{15};
constexpr Millis rest_after_crash{1000};
constexpr Millis between_warnings = std::chrono::minutes{1};

} // namespace

HttpReceiver::HttpReceiver(const Webhooks::Parts& parts, ReceiverId id,
                           std::function<void()> on_closed)
    : parts_{parts}, id_{std::move(id)}, on_closed_{std::move(on_closed)} {
  start_sender();
}

void HttpReceiver::start_sender() {
  sender_ = spawn_webhook_sender(parts_.system, {id_, *this, *parts_.outbox});
}

void HttpReceiver::configure(WebhookSettings settings, std::size_t place) {
  settings_ = std::move(settings);
  place_ = place;
}

void HttpReceiver::on_queued() {
  if (sender_)
    caf::anon_send(sender_, msg::DeliveriesQueued{});
}

void HttpReceiver::close() {
  closing_ = true;
  if (sender_)
    caf::anon_send(sender_, msg::CloseSender{});
  else
    after_sender_.set({}, on_closed_);
}

void HttpReceiver::on_sender_ended() {
  sender_ = nullptr;
  fetches_.clear();
  if (closing_)
    return after_sender_.set({}, on_closed_);
  note(LogLevel::error, "its sender failed, and will start again");
  after_sender_.set(rest_after_crash, [this] { start_sender(); });
}

/// The status decides. The body is read only so that the connection can be used again.
void HttpReceiver::post(const WebhookDelivery& delivery, Handler<void> done) {
  const auto id = delivery.id;
  const auto status = std::make_shared<unsigned>();
  FetchSink sink;
  sink.wants_stream = [status](const HttpResponseHead& head) {
    *status = head.status;
    return false;
  };
  sink.done = [this, id, status, done = std::move(done)](const Result<HttpAnswer>& answer) {
    fetches_.erase(id);
    if (*status / 100 == 2)
      return done({});
    done(*status == 0 ? answer.error()
                      : Error{Errc::unavailable, fmt::format("answered {}", *status)});
  };
  sink.most_body_bytes = 64 * kib;
  fetches_[id] = fetcher_.start(webhook_request(settings_, delivery, wall_time()), std::move(sink));
  fetches_[id].limit(attempt_time);
}

void HttpReceiver::on_attempt(const WebhookDelivery& delivery, DeliveryOutcome outcome,
                              const Result<void>& result) {
  parts_.metrics.record_webhook(place_, static_cast<bool>(result));
  if (result)
    return;
  const auto failure = fmt::format("entry {} was not delivered: the receiver {}",
                                   delivery.data["seq"].text(), result.error().detail);
  if (outcome == DeliveryOutcome::failed)
    return warn(failure + "; it will be tried again", delivery.room);
  parts_.metrics.record_webhooks_given_up(1);
  note(LogLevel::error, failure + "; it is given up", delivery.room);
}

void HttpReceiver::on_round(const Result<OutboxAnswer>& answer) {
  if (answer)
    pending_ = answer->pending.value_or(pending_);
  else
    warn("its deliveries wait for the store: " + answer.error().detail);
}

void HttpReceiver::note(LogLevel level, std::string_view message, const RoomId& room) {
  parts_.log.note(level, fmt::format("node.webhooks[{}]: {}", place_, message), room);
}

void HttpReceiver::warn(std::string_view message, const RoomId& room) {
  if (const auto now = std::chrono::steady_clock::now(); now >= quiet_until_) {
    quiet_until_ = now + between_warnings;
    note(LogLevel::warn, message, room);
  }
}

} // namespace roomhost::serve
