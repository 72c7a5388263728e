#pragma once

#include <roomhost/testkit/fakes/actions.hpp>
#include <roomhost/transport/world.hpp>

#include <stop_token>

namespace roomhost::testkit {

/// Whom something in the fake world was made for. A static HTTP server does not know.
struct Owner {
  RoomId room;
  Generation generation;

  auto operator<=>(const Owner&) const = default;
};

/// Closing is the action `close NAME`.
class FakeHandle : public std::enable_shared_from_this<FakeHandle> {
public:
  FakeHandle(Actions& actions, std::string name, Owner owner)
      : actions_{actions}, name_{std::move(name)}, owner_{std::move(owner)} {}
  virtual ~FakeHandle() = default;
  FakeHandle(const FakeHandle&) = delete;
  FakeHandle& operator=(const FakeHandle&) = delete;

  const std::string& name() const { return name_; }
  const Owner& owner() const { return owner_; }
  bool asked_to_close() const { return asked_to_close_; }
  bool closed() const { return closed_; }
  /// How often it was asked to close while it was closing or closed.
  std::size_t needless_closes() const { return needless_closes_; }

  /// Its next successful close reports `guard_lost`.
  void lose_guard() { guard_lost_ = true; }

protected:
  void begin_close(Handler<void> done);

  /// Adds an action that keeps this alive.
  void add_action(std::string name, std::function<void()> succeed, std::function<void()> fail);

private:
  Actions& actions_;
  std::string name_;
  Owner owner_;
  bool asked_to_close_ = false;
  bool closing_ = false;
  bool closed_ = false;
  bool guard_lost_ = false;
  std::size_t needless_closes_ = 0;
};

/// One asking of the resolver.
class FakeResolution final : public FakeHandle, public Resource {
public:
  using FakeHandle::FakeHandle;
  void close(Millis /*timeout*/, Handler<void> done) override { begin_close(std::move(done)); }
};

/// The far end of a channel. It keeps the channel's promises about batches and closing.
class FakePeer : public FakeHandle, public Channel {
public:
  FakePeer(Actions& actions, std::string name, Owner owner, ChannelSink sink)
      : FakeHandle{actions, std::move(name), std::move(owner)}, sink_{std::move(sink)} {}

  bool alive() const { return !dead_ && !asked_to_close(); }
  /// Whether its reader has stopped taking batches.
  bool unread() const { return !outbox_.empty(); }

  /// Sends roomhost any JSON text, or a fault of the channel.
  void write(std::string json);
  void deliver(Incoming incoming);
  void die(ChannelEnded how = {ChannelEnded::Cause::other, "exited with status 1"});

  /// What a process was launched with. A test plays its guard and its proxy through this.
  LaunchContext launch_context;

  void resume() override;
  void close(Millis /*timeout*/, Handler<void> done) override { begin_close(std::move(done)); }

private:
  void flush();

  ChannelSink sink_;
  std::vector<Incoming> outbox_;
  bool may_deliver_ = true;
  bool dead_ = false;
};

} // namespace roomhost::testkit
