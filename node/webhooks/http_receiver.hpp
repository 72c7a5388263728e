#pragma once

#include <roomhost/actors/webhooks/sender.hpp>
#include <roomhost/node/webhooks/webhooks.hpp>
#include <roomhost/transport/http/fetch.hpp>

namespace roomhost::serve {

/// One of `node.webhooks`: its sender, its connections, and what the log says of it.
class HttpReceiver final : Receiver {
public:
  /// `on_closed` may destroy it.
  HttpReceiver(const Webhooks::Parts& parts, ReceiverId id, std::function<void()> on_closed);

  /// Takes effect with the next attempt. Logs and metrics know it by its place in the list.
  void configure(WebhookSettings settings, std::size_t place);
  void on_queued();
  void close();

  const ReceiverId& id() const { return id_; }
  bool closing() const { return closing_; }
  std::size_t pending() const { return pending_; }

private:
  WallTime wall_time() const override { return WallTime::clock::now(); }
  void post(const WebhookDelivery& delivery, Handler<void> done) override;
  void on_attempt(const WebhookDelivery& delivery, DeliveryOutcome outcome,
                  const Result<void>& result) override;
  void on_round(const Result<OutboxAnswer>& answer) override;
  void on_sender_ended() override;

  void start_sender();
  void note(LogLevel level, std::string_view message, const RoomId& room = {});
  void warn(std::string_view message, const RoomId& room = {});

  const Webhooks::Parts& parts_;
  ReceiverId id_;
  std::function<void()> on_closed_;
  WebhookSettings settings_;
  std::size_t place_ = 0;
  Fetcher fetcher_{parts_.loop, {}};
  std::map<DeliveryId, Fetch> fetches_;
  msg::WebhookSender sender_;
  Alarm after_sender_{parts_.loop};
  std::size_t pending_ = 0;
  std::chrono::steady_clock::time_point quiet_until_;
  bool closing_ = false;
};

} // namespace roomhost::serve
