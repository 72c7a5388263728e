#pragma once

#include <roomhost/messages/launch.hpp>
#include <roomhost/messages/turn.hpp>
#include <roomhost/transport/channel.hpp>

#include <chrono>
#include <memory>

namespace roomhost {

struct FunctionCall;
class RoomLedger;

/// The hold on a workspace that one generation has. The process trees launched under it share it,
/// so it is free only once they are gone as well.
class Claim {
public:
  virtual ~Claim() = default;

  /// Absolute, with no symbolic link in it.
  virtual const std::filesystem::path& workspace() const = 0;
  virtual Generation generation() const = 0;
  virtual void release(std::function<void()> done) = 0;
};

struct ClaimRequest {
  RoomId room;
  /// Created if it is missing.
  std::filesystem::path workspace;
  Generation last;
  /// Without it the workspace is only located, and others may use it too.
  bool exclusive = true;
  /// Called, at most once, if the claim lapses before it is released. It must still be released.
  std::function<void(Error)> on_lost;
};

/// What a resolver or a process tree runs under.
struct LaunchContext {
  std::shared_ptr<Claim> claim;
  /// Set to confine a process to the system's folders and to these.
  std::optional<SandboxSpec> sandbox;
};
/// Its released name.
using Tenancy = LaunchContext;

/// All that actors can do to the outside. Any thread may call it, and no call blocks. Handlers and
/// sinks may run on any thread, so they only send messages.
class World {
public:
  virtual ~World() = default;

  virtual const HostContext& host_context() const = 0;
  /// Its released name.
  const HostContext& surroundings() const { return host_context(); }

  /// For stamping events. Deadlines use the actor clock.
  virtual std::chrono::system_clock::time_point wall_time() const = 0;

  /// Fails with `workspace_busy` while anyone else holds the folder, under any of its names.
  virtual void claim(ClaimRequest request, Handler<std::shared_ptr<Claim>> done) = 0;

  /// Asks once, with no deadline of its own, and fails with `resolver_failed`. `done` may never be
  /// called once the resource is being closed.
  virtual std::shared_ptr<Resource> resolve(ResolverSpec resolver, ResolveRequest request,
                                            LaunchContext launch_context,
                                            Handler<ResolvedServers> done) = 0;

  /// A process tree under a guard, which speaks one JSON message a line.
  virtual std::shared_ptr<Channel> launch(ProcessSpec process, LaunchContext launch_context,
                                          ChannelOptions options, ChannelSink sink) = 0;

  /// An MCP server over Streamable HTTP or HTTP+SSE.
  virtual std::shared_ptr<Channel> connect(HttpServer server, ChannelOptions options,
                                           ChannelSink sink) = 0;

  /// An MCP server whose tools are the program's own functions. Each call is `origin` with its
  /// arguments.
  virtual std::shared_ptr<Channel> serve(FunctionServer server, const FunctionCall& origin,
                                         ChannelOptions options, ChannelSink sink) = 0;

  /// Sweeps what an earlier overlay left, and writes this one. Fails with `storage_failed`.
  virtual void write_overlay(Overlay overlay, Handler<void> done) = 0;

  /// Deletes files and folders, never through a link. One that is not there counts as deleted.
  /// Tries all, and fails with `storage_failed`.
  virtual void erase(std::vector<std::filesystem::path> paths, Handler<void> done) = 0;

  virtual void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) = 0;

  /// Null if no ledger keeps the rooms. Each room then numbers its own turns.
  virtual RoomLedger* ledger() const { return nullptr; }
};

} // namespace roomhost
