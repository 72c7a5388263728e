#pragma once

#include <roomhost/actors/facade/callback_executor.hpp>
#include <roomhost/actors/facade/host.hpp>
#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/protocol/client.hpp>

#include <unordered_map>

namespace roomhost {

class FacadeActor;

namespace msg {

/// Something for the facade to do inside its actor.
struct FacadeTask {
  std::function<void(FacadeActor&)> run;
};

} // namespace msg

inline Error host_gone() {
  return {Errc::unavailable, "the host is gone"};
}

/// The client actor through which ordinary code uses a host: it turns handlers into tickets, and
/// answers back into handlers. Being one actor, it keeps its callers' order.
class FacadeActor final : public Actor {
public:
  static constexpr const char* name = "facade";
  using Handle = AcceptsAll<Accepts<msg::FacadeTask>, msg::Caller, msg::Observer,
                            Accepts<msg::Noticed, msg::TurnAccepted, msg::Entries>>;
  struct Setup {
    msg::HostService host;
    std::shared_ptr<CallbackExecutor> callbacks;
    /// Its last handler.
    CallbackExecutor::Job on_end;
  };

  FacadeActor(caf::scheduled_actor& self, Setup setup) : Actor{self}, setup_{std::move(setup)} {
    monitor(setup_.host.address());
  }
  ~FacadeActor() override;

  void settle() override;

  template <Request M>
  void request(RoomId room, Ticket ticket, M message, Handler<typename M::Reply> done) {
    open_.emplace(ticket, Open{std::move(room), std::move(done)});
    ask(setup_.host, std::move(message),
        [this, ticket](Result<typename M::Reply> result) { complete(ticket, std::move(result)); });
  }

  void put(msg::Put put) { tell(setup_.host, std::move(put)); }
  void forget(RoomId room) { tell(setup_.host, msg::Forget{std::move(room)}); }
  void call(RoomId&& room, Ticket ticket, CallRequest&& request, Handler<ToolResult>&& done);
  void turn(RoomId room, Ticket ticket, TurnRequest request, Handler<TurnOutcome> done);
  void watch(Ticket ticket, WatchRequest request, Handler<void> done);
  void listen(Ticket ticket, ListenRequest request, Handler<void> done);
  void follow(Ticket ticket, FollowRequest request, Handler<void> done);
  void cancel(Ticket ticket);

  void on(msg::FacadeTask& task) { task.run(*this); }
  void on(msg::CallProgressed& progressed);
  void on(msg::CallAside& heard) { pass_on(heard.ticket, std::move(heard.aside)); }
  void on(msg::Noticed& noticed) { pass_on(noticed.ticket, std::move(noticed.notice)); }
  void on(msg::CallAnswered& answered);
  void on(msg::TurnAccepted& accepted);
  void on(msg::Events& events);
  void on(msg::Entries& entries);
  void on(msg::WatchEnded& ended);

private:
  using Completion =
      std::variant<Handler<void>, Handler<RoomStatus>, Handler<ToolList>, Handler<ToolResult>,
                   Handler<TurnOutcome>, Handler<Json>, Handler<StartQueueStatus>,
                   Handler<std::vector<OpenQuestion>>, Handler<Usage>, Handler<WorkspaceHold>,
                   Handler<Diff>, Handler<Rewound>, Handler<Forked>>;

  /// An operation that has not completed. Whatever comes for any other ticket is dropped.
  struct Open {
    RoomId room;
    Completion done;
    std::function<void(Json)> on_progress;
    EventSink on_events;
    std::function<void(Aside)> on_aside;
    std::function<void(TurnId, bool)> on_accepted;
    JournalSink on_items;
  };

  template <class T>
  void complete(Ticket ticket, Result<T> result) {
    auto open = open_.extract(ticket);
    if (!open)
      return;
    // Its sinks go with it: what they hold is the program's, and must not be destroyed in an actor.
    setup_.callbacks->post([open = std::move(open.mapped()), result = std::move(result)]() mutable {
      if (const auto& done = std::get<Handler<T>>(open.done))
        done(std::move(result));
    });
  }

  void on_down(const caf::actor_addr& /*host*/) override { host_gone_ = true; }
  /// It may have lost an answer, so the host fails, and with it every operation.
  void on_crash(const Error& error) override { tell(setup_.host, msg::Crashed{error}); }

  /// Gives a batch to a sink, whose `more` sends a `More` to where it came from.
  template <class More, class Sink, class Batch>
  void deliver(Ticket ticket, const Sink& sink, Batch batch, const Accepts<More>& source);
  void pass_on(Ticket ticket, Aside aside);
  void fail(Ticket ticket, const Error& error);

  Setup setup_;
  std::unordered_map<Ticket, Open> open_;
  bool host_gone_ = false;
};

} // namespace roomhost
