#pragma once

#include <roomhost/actors/mcp_server/legacy_client.hpp>
#include <roomhost/actors/mcp_server/modern_client.hpp>

namespace roomhost {

/// A room as an MCP server for one client, over any transport and in both eras. It outlives
/// generations. Dropping it cancels all that is pending, after which no channel is used. Use it on
/// the host's loop only, and do not drop it from inside a channel.
class ClientSession {
public:
  /// What to do with a request whose id the client already has pending.
  enum class EqualIds {
    /// On one stream, where their answers could not be told apart.
    refuse,
    /// Where each request has a stream of its own. A cancel that names such an id does nothing.
    allow,
  };

  struct Options {
    EqualIds equal_ids = EqualIds::refuse;
    /// Takes the notifications that belong to no request. Only a legacy client needs it.
    ClientChannelPtr standing;
    /// Called if the room is removed or the host shuts down after `initialize`. May be empty.
    std::function<void()> on_room_gone;
  };

  /// Starts nothing. The host outlives the session.
  ClientSession(boost::asio::io_context& loop, Host& host, RoomId room, Options options);

  /// For later requests.
  void set_limits(const Limits& limits) { modern_.set_limits(limits); }

  /// Takes one message or, in the revision that has them, a batch.
  void receive(const ClientMessage& message, const ClientChannelPtr& channel);
  /// As if the client had cancelled the request that came by that channel.
  void give_up(const ClientChannel& channel) { cancel(requests_.waiting_on(channel)); }
  /// The client will say no more, but may still read.
  void end_input() { legacy_.refuse_inputs(); }

  bool initialized() const { return legacy_.initialized(); }

  /// How many requests wait for the room's answer. Subscriptions have none.
  std::size_t pending() const {
    return requests_.count(RoomRequest::Kind::call) + requests_.count(RoomRequest::Kind::listing);
  }

private:
  void take_batch(const Json& batch, const ClientChannelPtr& channel);
  void take(const ClientMessage& message, const ClientChannelPtr& channel);
  void cancel(const RoomRequestPtr& request);

  EqualIds equal_ids_;
  RoomRequests requests_;
  LegacyClient legacy_;
  ModernClient modern_;
};

} // namespace roomhost
