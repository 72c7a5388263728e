#pragma once

#include <caf/all.hpp>

#include <span>
#include <typeinfo>

namespace roomhost {

/// How an actor takes the messages of one type.
struct Reaction {
  const std::type_info* type;
  void (*react)(caf::scheduled_actor& self, void* message);
  /// The reaction makes a promise, and answers through that.
  bool answers;
};

/// A behavior that finds a message's reaction by the address of its type. CAF's own would compare
/// the type's name with that of each handler in turn. `reactions` outlives the actor.
caf::behavior behavior_of(caf::scheduled_actor& self, std::span<const Reaction> reactions);

} // namespace roomhost
