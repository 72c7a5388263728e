#pragma once

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace caf {
class actor_system_config;
} // namespace caf

namespace roomhost {

/// Makes a system run its actors and timers on `loop`, which has one thread and outlives it. A hop
/// between I/O and an actor then costs no thread switch.
void use_asio_scheduler(caf::actor_system_config& config, boost::asio::io_context& loop);

} // namespace roomhost
