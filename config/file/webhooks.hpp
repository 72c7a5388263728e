#pragma once

#include <roomhost/config/field.hpp>
#include <roomhost/config/file/node_settings.hpp>

namespace roomhost::config {

std::vector<WebhookSettings> read_webhooks(const Field& list);

} // namespace roomhost::config
