#pragma once

#include <roomhost/actors/facade/callback_executor.hpp>
#include <roomhost/actors/facade/host.hpp>
#include <roomhost/messages/protocol/client.hpp>

#include <atomic>

namespace roomhost {

/// What a `Host` stands on: a host actor, and a place where handlers run.
class HostEngine {
public:
  virtual ~HostEngine() = default;

  virtual const msg::HostService& host() const = 0;
  virtual const std::shared_ptr<CallbackExecutor>& callbacks() const = 0;
  virtual bool has_state_folder() const = 0;
  virtual bool has_checkpoints() const { return true; }

  /// For tearing down. From now on it is the caller that runs handlers, until one has made `done`
  /// true.
  virtual void run_until(const std::function<bool()>& done) = 0;

  /// Ends the actors that it began, and runs the last handlers.
  virtual void finish() = 0;

  /// Refuses a spec that no room of this host could start with.
  Result<void> check(const RoomId& room, const RoomSpec& spec) const;

  /// Fails once a shutdown has begun.
  Result<void> takes_rooms() const;

  /// A function for any thread, at any time, after which `takes_rooms` fails.
  std::function<void()> shutdown_notice() const {
    return [stopping = stopping_] { *stopping = true; };
  }

private:
  std::shared_ptr<std::atomic<bool>> stopping_ = std::make_shared<std::atomic<bool>>(false);
};

/// The real world's engine. Without a loop it runs one on a thread of its own, and without a system
/// it has one that runs its actors on the loop. Whichever is given must outlive it.
std::unique_ptr<HostEngine> make_engine(HostOptions options, boost::asio::io_context* loop,
                                        caf::actor_system* system);

/// A relative workspace is taken from the current folder.
RoomSpec spec_in(const std::filesystem::path& workspace, RoomSettings settings);

} // namespace roomhost
