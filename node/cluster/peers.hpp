#pragma once

#include <roomhost/storage/etcd/layout.hpp>
#include <roomhost/transport/http/fetch.hpp>

// What nodes say to each other: the public API, with the headers below. Nodes of different releases
// share a cluster, so this changes only with `layout::format`.

namespace roomhost::cluster {

/// Clients' own headers with this prefix are not passed on.
inline constexpr std::string_view own_header_prefix = "roomhost-";
/// The receiver's `Member::key`. A request that has it is never forwarded.
inline constexpr const char* peer_header = "Roomhost-Peer";
/// The sender has seen its own admin token. Any other token goes along, for the owner to judge.
inline constexpr const char* admin_header = "Roomhost-Admin";
/// The room has no owner, and the receiver is to take it.
inline constexpr const char* placed_header = "Roomhost-Placed";
/// The receiver is not the room's owner, or not the member that was meant, and has done nothing.
inline constexpr unsigned misdirected = 421;

/// The connections to other nodes.
class Peers {
public:
  Peers(boost::asio::io_context& loop, std::string ca_file)
      : fetcher_{loop, {std::move(ca_file)}} {}

  /// Of the request's URL, only the target counts.
  [[nodiscard]] Fetch ask(const etcd::Member& member, HttpRequest request, FetchSink sink);

private:
  Fetcher fetcher_;
};

/// Holds back the unfinished end of a stream of events, so that whatever follows it stays valid.
class WholeFrames {
public:
  /// The frames that this piece completes.
  std::string add(std::string_view piece);

private:
  std::string rest_;
};

} // namespace roomhost::cluster
