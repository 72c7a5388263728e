#pragma once

#include <roomhost/actors/mcp_server/room_requests.hpp>
#include <roomhost/messages/mcp/revisions.hpp>

#include <list>

namespace roomhost {

/// Serves the revisions that begin with `initialize`, and remembers what their client has said.
class LegacyClient {
public:
  /// `standing` takes the notifications that belong to no request, from `initialize` on.
  /// `on_room_gone`, if set, is called if the room is then removed or the host shuts down.
  LegacyClient(RoomRequests& requests, ClientChannelPtr standing,
               std::function<void()> on_room_gone);
  ~LegacyClient() { listening_.cancel(); }
  LegacyClient(const LegacyClient&) = delete;
  LegacyClient& operator=(const LegacyClient&) = delete;

  bool initialized() const { return initialized_; }
  std::string_view revision() const { return revision_; }

  void take_request(const ClientMessage& message, const ClientChannelPtr& channel);
  /// The client's answer to a server's request.
  void take_response(const ClientMessage& message);
  /// Tells the client that what was asked of it for this call is no longer wanted.
  void withdraw_inputs(const RoomRequest& call, std::optional<InputId> only = {});
  /// The client will say no more, so servers get an error for all that they ask of it.
  void refuse_inputs();

private:
  struct OpenInput {
    const RoomRequest* call;
    InputId id;
    Handler<Json> answer;
  };

  ClientReply initialize(const ClientMessage& message);
  ClientReply set_level(const ClientMessage& message);
  void listen();
  void call(Method method, const ClientMessage& message, const ClientChannelPtr& channel);
  void end_call(const RoomRequestPtr& call, Result<ToolResult> done);
  void hear(const RoomRequest& call, Aside aside);
  void ask(const RoomRequest& call, InputRequest input);
  void expect_completion(JsonView elicitation_id);
  void pass_on(const Notice& notice, ClientChannel& channel);

  RoomRequests& requests_;
  ClientChannelPtr standing_;
  std::function<void()> on_room_gone_;
  std::string_view revision_ = served::legacy_revisions.front();
  bool initialized_ = false;
  bool answers_ = true;
  /// Shared by all calls that have no `_meta` of their own.
  std::shared_ptr<const CallContext> context_;
  Operation listening_;
  /// By the id that the client was asked under, as JSON.
  std::map<std::string, OpenInput, std::less<>> inputs_;
  std::uint64_t inputs_asked_ = 0;
  /// Digests of the ids of the latest URL elicitations that this client was shown.
  std::list<std::string> elicitations_;
  std::shared_ptr<LegacyClient*> alive_ = std::make_shared<LegacyClient*>(this);
};

} // namespace roomhost
