#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/messages/protocol/client.hpp>

namespace roomhost {

/// What a program's own actors may say to a host.
using HostHandle =
    Accepts<msg::Start, msg::Retire, msg::Inspect, msg::ListTools, msg::Call,
            msg::OpenAuthorizationUrl, msg::Turn, msg::CancelTurn, msg::AnswerQuestion,
            msg::ReadConversation, msg::Watch, msg::Leave, msg::Remove, msg::Shutdown>;

/// Runs rooms as actors in the program's own system, on that system's scheduler. Their I/O, and the
/// program's resolver and tool functions, run on one more thread, which takes no signal.
class ActorHost {
public:
  /// The system must outlive it.
  explicit ActorHost(caf::actor_system& system, HostOptions options = {});

  /// Blocks until every room is retired, so an actor on the system's scheduler must not call it.
  ~ActorHost() = default;

  /// As `Host::put`. Any thread or actor may call it, and it takes effect before whatever that one
  /// sends next.
  Result<void> put(RoomId room, const std::filesystem::path& workspace, RoomSettings settings);

  const HostHandle& handle() const { return handle_; }

private:
  explicit ActorHost(std::unique_ptr<HostEngine> engine);

  const HostEngine& engine_;
  HostHandle handle_;
  /// Owns the engine, and shuts it down.
  Host owner_;
};

} // namespace roomhost
