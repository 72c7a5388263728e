#pragma once

#include <roomhost/node/cluster/context.hpp>

namespace roomhost::cluster {

struct Forwarding {
  bool admin = false;
  bool placed = false;
  /// Called if it is certain that the member did nothing: with why it could not be reached, or with
  /// nothing if it turned the request away. Otherwise the client gets an answer.
  std::function<void(std::optional<Error>)> untouched;
  /// Whether the request, or a successful answer, is passed on piece by piece.
  bool uploads = false;
  bool downloads = false;
};

/// Sends a request on to a member, and its answer back. A stream is read only as fast as the client
/// takes it. `fetch` must be kept for as long as the client waits, and dropping it cancels.
void forward(Context& context, const std::shared_ptr<LeasedExchange>& exchange,
             const etcd::Member& member, Forwarding forwarding, Fetch& fetch);

/// Puts the other node's span under that of this request. With tracing off it changes nothing.
void carry_trace(const httpd::Exchange& from, HttpRequest& request);

} // namespace roomhost::cluster
