#pragma once

#include <roomhost/node/cluster/context.hpp>

namespace roomhost::cluster {

/// `GET /v1/rooms`: the rooms from the mirror, each with its status from its owner.
void list_all_rooms(Context& context, serve::Request request);

/// The same route for another node: those rooms from `?first=` to `?last=` that are at work here.
void list_own_rooms(Context& context, serve::Request request);

} // namespace roomhost::cluster
