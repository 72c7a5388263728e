#pragma once

#include <roomhost/node/cluster/context.hpp>

namespace roomhost::cluster {

/// Who sent a request.
struct Sender {
  bool admin = false;
  /// Another node, which may also have `placed` the room here.
  bool peer = false;
  bool placed = false;
};

/// Takes a request about one room to the room's owner, and sees to it that there is one. Its body
/// has been gathered.
void route_to_owner(Context& context, const std::shared_ptr<LeasedExchange>& exchange,
                    const serve::Route& route, Sender sender);

} // namespace roomhost::cluster
