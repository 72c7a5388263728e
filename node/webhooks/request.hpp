#pragma once

#include <roomhost/config/file/node_settings.hpp>
#include <roomhost/transport/http/http_message.hpp>
#include <roomhost/transport/outbox.hpp>

namespace roomhost::serve {

/// One attempt at a delivery, signed as Standard Webhooks says.
HttpRequest webhook_request(const WebhookSettings& receiver, const WebhookDelivery& delivery,
                            WallTime now);

} // namespace roomhost::serve
