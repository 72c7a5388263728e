#include <roomhost/node/webhooks/request.hpp>

#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/node/service/tokens.hpp>

#include <fmt/core.h>

namespace roomhost::serve {

HttpRequest webhook_request(const WebhookSettings& receiver, const WebhookDelivery& delivery,
                            WallTime now) {
  const auto& data = delivery.data;
  JsonObject body;
  body.add("type", data["type"]).add("timestamp", data["time"]).add("data", data);
  HttpRequest request{.method = "POST",
                      .url = *HttpUrl::parse(receiver.url),
                      .body = body.take(),
                      .relayed = true}; // So that it follows no redirect.
  const auto seconds = std::to_string(WallTime::clock::to_time_t(now));
  const auto signature = hmac_sha256(
      receiver.key, fmt::format("{}.{}.{}", delivery.webhook_id, seconds, request.body));
  request.headers = {
      {"Content-Type", "application/json"},
      {"webhook-id", delivery.webhook_id},
      {"webhook-timestamp", seconds},
      {"webhook-signature", "v1," + to_base64(std::string{signature.begin(), signature.end()})}};
  return request;
}

} // namespace roomhost::serve
