#pragma once

#include <roomhost/actors/mcp_server/room_requests.hpp>

namespace roomhost {

/// A modern client's calls. Such a client takes no request, so when a server asks it something the
/// call is parked: the client's request ends as `input_required`, and its retry takes the live call
/// up again.
class ModernCalls {
public:
  /// All three outlive it.
  ModernCalls(boost::asio::io_context& loop, RoomRequests& requests, const Limits& limits)
      : loop_{loop}, requests_{requests}, limits_{limits} {}

  /// What to ask of the room. An error says what is wrong with the params.
  Result<CallRequest> prepare(Method method, const ClientMessage& message,
                              const ClientChannel& channel) const;
  /// Whether the message claims to be the retry of a parked call.
  static bool resumes(const ClientMessage& message);
  void run(const RoomRequestPtr& request, const ClientMessage& message, CallRequest asked);

private:
  struct Call;
  using CallPtr = std::shared_ptr<Call>;

  void resume(const RoomRequestPtr& request, const ClientMessage& message,
              const CallRequest& asked);
  void hear(const CallPtr& call, Aside aside);
  void advance(const CallPtr& call);
  std::string park(const CallPtr& call);
  void evicted();

  boost::asio::io_context& loop_;
  RoomRequests& requests_;
  const Limits& limits_;
  /// Of the one client on stdio. Over HTTP, each request may come from another.
  ClientId client_ = new_client_id();
  /// By their `requestState`.
  std::map<std::string, CallPtr> parked_;
};

} // namespace roomhost
