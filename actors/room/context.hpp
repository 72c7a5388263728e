#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/actors/spans.hpp>
#include <roomhost/messages/protocol/children.hpp>
#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

/// What the parts of one room share. They all run inside the room's actor.
struct RoomContext {
  Actor& actor;
  RoomId id;
  std::shared_ptr<World> world;
  msg::HostInbox host;
  msg::Feed feed;
  /// Whether the host limits its live generations.
  bool needs_live_slot;
  /// Whether it limits the agents that start at once.
  bool needs_start_slot;
  /// Whether it limits the agents that are live.
  bool needs_agent_slot;
  RoomRecord record;
  /// Set until it has a slot for one. A start that replaces another goes on with the same wait.
  std::optional<Time> agent_wanted_since;

  const RoomSettings& settings() const { return *record.spec.settings; }
  /// Where the agent keeps the conversation.
  std::filesystem::path folder() const {
    return world->host_context().state_dir / rooms_folder / id.value;
  }

  void report(EventBody body, TurnId turn = {}) const {
    actor.tell(feed, msg::Report{record.generation, turn, std::move(body)});
  }

  /// Null while tracing is off.
  const Tracer* tracer = world->tracer();

  bool names_tools() const { return record.spec.settings && settings().tool_names_in_activity; }
  /// Only while tracing is on.
  spans::Place span_under(const TraceContext& parent) const {
    return {*tracer, id, parent, names_tools()};
  }

  /// Ends a call that has reached no server.
  void refuse(const msg::Call& call, Error error) const {
    if (tracer != nullptr) {
      auto span = spans::begin_sent(span_under(call.trace),
                                    {name_of(call.method), call.tool, call.arguments}, nullptr);
      spans::end_mcp(span, error);
    }
    actor.tell(call.caller, msg::CallAnswered{call.ticket, std::move(error)});
  }
};

/// Gives the error for work that came at that time, if it has waited too long. See `TurnQueue` for
/// the turns that are `carried`.
using Expiry = std::function<std::optional<Error>(Time came, bool carried)>;

/// Someone who waits for a room. The room hears of their death for as long as this lasts.
class Client {
public:
  Client(Actor& room, caf::actor_addr who, Ticket ticket)
      : room_{&room}, who_{std::move(who)}, ticket_{ticket} {
    room_->monitor(who_);
  }
  Client(Actor& room, const msg::Call& call) : Client{room, call.caller.address(), call.ticket} {
    is_caller_ = true;
  }
  Client(Client&& other) noexcept
      : room_{std::exchange(other.room_, nullptr)}, who_{std::move(other.who_)},
        ticket_{other.ticket_}, is_caller_{other.is_caller_} {}
  Client& operator=(Client&&) = delete;
  ~Client() {
    if (room_ == nullptr)
      return;
    room_->demonitor(who_);
    // A call has no promise to do this for it.
    if (is_caller_ && std::uncaught_exceptions() > 0)
      room_->tell(caf::actor_cast<msg::Caller>(who_),
                  msg::CallAnswered{ticket_, dropped_request()});
  }

  const caf::actor_addr& who() const { return who_; }
  Ticket ticket() const { return ticket_; }

private:
  Actor* room_;
  caf::actor_addr who_;
  Ticket ticket_;
  bool is_caller_ = false;
};

/// A client has left one thing or, with no ticket, has died.
struct Departure {
  caf::actor_addr who;
  std::optional<Ticket> ticket;

  bool of(const Client& client) const {
    return client.who() == who && (!ticket || client.ticket() == *ticket);
  }
};

} // namespace roomhost
