#pragma once

#include <caf/all.hpp>

#include <span>
#include <typeinfo>

// A message's way from an actor's mailbox to its handler.

namespace roomhost {

/// How an actor takes the messages of one type.
struct Reaction {
  const std::type_info* type;
  void (*react)(caf::scheduled_actor& self, void* message);
  /// The reaction makes a promise, and answers through that.
  bool answers;
};

/// `scheduled_actor::resume`, for an actor that has no streams and no receive timeout, and never
/// skips a message. CAF's own looks after those around each message, for more than most handlers
/// cost.
caf::resumable::resume_result take_messages(caf::scheduled_actor& self, caf::execution_unit* unit,
                                            std::size_t most);

/// Runs the message's reaction, if it has one, which is found by the address of its type. A
/// behavior would compare the type's name with that of each handler in turn.
bool react_to(caf::scheduled_actor& self, caf::mailbox_element& mail,
              std::span<const Reaction> reactions);

} // namespace roomhost
