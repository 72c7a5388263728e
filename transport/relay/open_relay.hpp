#pragma once

#include <roomhost/transport/model_relay.hpp>

#include <memory>

namespace roomhost {

class Dialer;

/// Any thread may call it, and it does not block. The sink is called on the dialer's loop. A sealed
/// relay opens no port; any other listens on 127.0.0.1.
Result<std::shared_ptr<ModelRelay>> open_model_relay(const std::shared_ptr<Dialer>& dialer,
                                                     const ModelRelayOptions& options,
                                                     ModelSink sink);

} // namespace roomhost
