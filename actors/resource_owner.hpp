#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/actors/world_messages.hpp>
#include <roomhost/messages/protocol/children.hpp>
#include <roomhost/messages/protocol/host.hpp>

namespace roomhost {

/// What each child of one generation is given.
struct ChildContext {
  std::shared_ptr<World> world;
  std::shared_ptr<const RoomSettings> settings;
  LaunchContext launch_context;
  msg::AgentSupervisor room;
  msg::Feed feed;
  RoomId room_id;
};

/// A child's side of the close protocol. It holds one resource at a time, dies once it was asked to
/// close and has seen that resource go, and otherwise stays alive with it.
class ResourceOwner : public Actor {
public:
  void on(msg::Close& close);
  void on(msg::ResourceClosed& closed);

protected:
  ResourceOwner(caf::scheduled_actor& self, ChildContext context)
      : Actor{self}, context_{std::move(context)} {}

  const ChildContext& context() const { return context_; }
  const Limits& limits() const { return context_.settings->limits; }
  /// Whether the room has asked it to close, or it has crashed.
  bool dismissed() const { return dismissed_; }
  bool holding() const { return resource_ != nullptr; }

  void hold(std::shared_ptr<Resource> resource) { resource_ = std::move(resource); }

  /// Begins one attempt to close the resource, unless one is under way.
  void let_go();

  /// It is to close: it stops all else that it does.
  virtual void on_dismissed(const Error& why) = 0;

  /// An attempt that it made by itself has ended.
  virtual void on_let_go(const Result<void>& /*result*/) {}

private:
  void on_crash(const Error& error) override;
  void dismiss(const Error& why);

  ChildContext context_;
  std::shared_ptr<Resource> resource_;
  bool closing_ = false;
  bool dismissed_ = false;
  bool last_attempt_ = false;
};

} // namespace roomhost
