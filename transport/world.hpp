#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/launch.hpp>
#include <roomhost/messages/turn.hpp>
#include <roomhost/transport/channel.hpp>
#include <roomhost/transport/model_relay.hpp>

#include <chrono>
#include <memory>

namespace roomhost {

class Checkpoints;
struct FunctionCall;
class RoomLedger;
class Tracer;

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

/// Never reused by one world.
using TreeId = Serial<struct TreeTag>;

/// What one process tree uses, without its guard and its sandbox's own processes.
struct TreeUse {
  TreeId tree;
  std::size_t memory_bytes = 0;
  /// Zero once the tree is gone, which is its last report.
  std::size_t processes = 0;
};

struct DiskUse {
  std::size_t bytes = 0;
  /// What measuring it cost.
  Millis took{0};
};

/// What a resolver or a process tree runs under.
struct LaunchContext {
  std::shared_ptr<Claim> claim;
  /// Set to confine a process to the system's folders and to these.
  std::optional<SandboxSpec> sandbox;
  /// Only for a sandbox whose network is restricted.
  std::vector<PortForward> forwards;
  /// Told of each connection that the sandbox's proxy refuses, in one printable sentence that names
  /// the host and the port. May be empty.
  std::function<void(std::string)> on_denied;
  /// If it is set, the tree is measured now and then, and this is told of changes.
  std::function<void(TreeUse)> on_measured;
  /// A measured tree that passes one of these by itself is killed at once, after `on_measured` has
  /// been told the figure. Zero: no limit.
  std::size_t memory_limit = 0;
  std::size_t process_limit = 0;
};
/// Its released name.
using Tenancy = LaunchContext;

/// One generation's private MCP endpoint, for its agent alone. A request arrives as `Related`, and
/// as `RequestFailed` if the agent leaves it. Sending to its `request` ends it, unless the message
/// is `advisory`, and so does `withdraw`. With no `request`, a message belongs to none.
struct ToolEndpoint {
  std::shared_ptr<Channel> channel;
  ToolAccess access;
  /// Set if the agent's network is restricted.
  std::optional<PortForward> forward;
};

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

  /// It takes connections from the moment that this returns.
  virtual Result<std::shared_ptr<ModelRelay>> relay_model(const ModelRelayOptions& /*options*/,
                                                          const ModelSink& /*sink*/) {
    return Error{Errc::invalid_config, "this host cannot relay a model provider"};
  }

  /// The space that all below these folders takes, with no link followed and no file counted twice.
  /// A folder that is not there takes none. It may stop once it has found more than `enough`.
  virtual void measure_disk(const std::vector<std::filesystem::path>& /*folders*/,
                            std::size_t /*enough*/, const Handler<DiskUse>& done) {
    done(Error{Errc::invalid_config, "this host cannot measure a disk"});
  }

  /// It takes connections from the moment that this returns, until its channel is dropped.
  virtual Result<ToolEndpoint> serve_tools(bool /*sealed*/, const ChannelOptions& /*options*/,
                                           const ChannelSink& /*sink*/) {
    return Error{Errc::invalid_config, "this host cannot serve tools to an agent over MCP"};
  }

  /// Both fail with `storage_failed`. They keep their order with `write_overlay` and `erase`.
  virtual void read_conversations(const std::filesystem::path& /*room_folder*/,
                                  const Handler<Conversations>& done) {
    done(Conversations{});
  }
  virtual void save_conversations(const std::filesystem::path& /*room_folder*/,
                                  const Conversations& /*conversations*/,
                                  const Handler<void>& done) {
    done({});
  }

  /// Null if it keeps none.
  virtual Checkpoints* checkpoints() const { return nullptr; }

  /// Fills the claim's workspace if that is empty, with no deadline of its own. It fails with
  /// `repository_failed`. Then, and if it is closed first, the workspace stays empty. `done` may
  /// never be called once the resource is being closed. The resource may be null.
  virtual std::shared_ptr<Resource> clone(const RepositorySpec& /*repository*/,
                                          const std::shared_ptr<Claim>& /*claim*/,
                                          const Handler<void>& done) {
    done(Error{Errc::repository_failed, "this host cannot clone a repository"});
    return nullptr;
  }

  /// Null while tracing is off. It never changes.
  virtual const Tracer* tracer() const { return nullptr; }
};

} // namespace roomhost
