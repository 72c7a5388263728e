#pragma once

#include <roomhost/transport/checkpoints.hpp>
#include <roomhost/transport/ledger.hpp>
#include <roomhost/transport/world.hpp>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

class SignIns;

/// This process's environment.
Environment current_environment();

/// `roomhost-guard`, beside the running program or else in the package that it was built against.
std::filesystem::path default_guard();

/// The real world. I/O, handlers and sinks run on `loop`, which has one thread and outlives all of
/// it. Blocking work runs on threads of its own. Without a ledger, nothing is written down.
/// Without `sign_ins`, none is offered. One that `sweeps` deletes the overlays that killed
/// processes left in the state folder.
std::shared_ptr<World> make_system_world(boost::asio::io_context& loop, HostContext host_context,
                                         std::shared_ptr<Ledger> ledger = nullptr,
                                         std::shared_ptr<SignIns> sign_ins = nullptr,
                                         bool sweeps = false,
                                         const CheckpointsFactory& checkpoints = nullptr,
                                         std::shared_ptr<const Tracer> tracer = nullptr);

} // namespace roomhost
