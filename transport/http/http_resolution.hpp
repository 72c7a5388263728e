#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/transport/resource.hpp>

#include <memory>

namespace roomhost {

class Dialer;

/// POSTs `request` to the resolver. Any thread may call it; `done` runs on the dialer's loop.
std::shared_ptr<Resource> ask_http_resolver(const std::shared_ptr<Dialer>& dialer,
                                            HttpResolver resolver, const ResolveRequest& request,
                                            Handler<ResolvedServers> done);

} // namespace roomhost
