#pragma once

#include <roomhost/actors/room/context.hpp>
#include <roomhost/actors/world_messages.hpp>

#include <list>

namespace roomhost {

/// Those who wait for a room to have released everything, and the erasing that some of them asked
/// for. However many join, there is one close and one outcome.
class Retirement {
public:
  explicit Retirement(RoomContext& room) : room_{room} {}

  void join(const msg::Retire& request, Promise<void> done);
  /// A waiter that leaves only stops waiting.
  void leave(const Departure& departure);
  void answer(const Result<void>& outcome);

  /// For a room that holds nothing: erases the conversation if that is wanted, and then answers.
  /// Says whether it is over, so that the next generation may start.
  bool conclude();
  /// The close left nothing behind, but the waiters must hear of this.
  void note(std::optional<Error> error) { failure_ = std::move(error); }
  void on(msg::ConversationErased& erased);

private:
  struct Waiter {
    Client client;
    Promise<void> done;
  };

  RoomContext& room_;
  std::list<Waiter> waiters_;
  std::optional<Error> failure_;
  bool erase_wanted_ = false;
  bool forget_wanted_ = false;
  bool erasing_ = false;
};

} // namespace roomhost
