#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/transport/resource.hpp>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

/// Calls an embedder's resolver now. `done` gets an error if it throws or drops its handler, and
/// must ignore all but its first call.
void call_resolver(const CallbackResolver& resolver, ResolveRequest request, std::stop_token stop,
                   Handler<ResolvedServers> done);

/// Calls an embedder's resolver on the loop. It may throw, answer twice, or answer long after the
/// loop is gone.
std::shared_ptr<Resource> resolve_by_callback(boost::asio::io_context& loop,
                                              CallbackResolver resolver, ResolveRequest request,
                                              Handler<ResolvedServers> done);

} // namespace roomhost
