#pragma once

#include <roomhost/node/cluster/context.hpp>

namespace roomhost::cluster {

/// `GET /v1/events`: the events of every member, as one stream. An event's id has a place in each
/// member's own stream, so any node can resume it.
void stream_cluster_events(Context& context, const std::shared_ptr<LeasedExchange>& exchange);

/// The same route for another node: this node's events after `Last-Event-ID`, or else after
/// `latest`, and none from before it joined.
void stream_own_events(Context& context, const serve::Request& request, EventId joined,
                       EventId latest);

} // namespace roomhost::cluster
