#pragma once

#include <roomhost/actors/room/context.hpp>

#include <list>

namespace roomhost {

/// A request whose answer is owed to a client that may leave.
template <Request M>
struct Pending {
  M request;
  Promise<typename M::Reply> promise;
};

/// What needs a live generation. Turns have a queue of their own.
struct Work {
  Client client;
  std::variant<msg::Call, Pending<msg::Start>, Pending<msg::ListTools>,
               Pending<msg::ReadConversation>>
      what;
  Time came;
};

/// What calls that wait count against the room's limits.
struct Load {
  std::size_t calls = 0;
  std::size_t argument_bytes = 0;

  Load& operator+=(const msg::Call& call) {
    ++calls;
    argument_bytes += call.arguments.text().size();
    return *this;
  }
  Load operator+(Load other) const {
    return {calls + other.calls, argument_bytes + other.argument_bytes};
  }
};

/// The work that waits for a generation, in order.
class WorkQueue {
public:
  explicit WorkQueue(RoomContext& room) : room_{room} {}

  bool empty() const { return work_.empty(); }
  Load load() const { return load_; }
  /// Of the work that has waited longest. There must be some.
  const TraceContext& first_trace() const;

  void add(Work work);
  std::list<Work> take();
  void leave(const Departure& departure);
  void expire(const Expiry& expiry);
  void refuse(Work& work, const Error& error) const;

private:
  RoomContext& room_;
  std::list<Work> work_;
  Load load_;
};

} // namespace roomhost
