#include <roomhost/actors/facade/facade_actor.hpp>

namespace roomhost {

FacadeActor::~FacadeActor() {
  host_gone_ = true;
  FacadeActor::settle();
  setup_.callbacks->post(std::move(setup_.on_end));
}

void FacadeActor::settle() {
  while (host_gone_ && !open_.empty())
    fail(open_.begin()->first, host_gone());
}

void FacadeActor::call(RoomId&& room, Ticket ticket, CallRequest&& request,
                       Handler<ToolResult>&& done) {
  tell(setup_.host,
       msg::Call{room, ticket, handle<msg::Caller>(), std::move(request.tool),
                 std::move(request.arguments), request.on_progress != nullptr, request.method,
                 std::move(request.context), nullptr, std::move(request.trace)});
  auto& open = open_[ticket];
  open.room = std::move(room);
  open.done = std::move(done);
  open.on_progress = std::move(request.on_progress);
  open.on_aside = std::move(request.on_aside);
}

void FacadeActor::turn(RoomId room, Ticket ticket, TurnRequest request, Handler<TurnOutcome> done) {
  msg::Turn turn{room, ticket, std::move(request.prompt), request.turn};
  turn.idempotency_key = std::move(request.idempotency_key);
  turn.metadata = std::move(request.metadata);
  turn.trace = std::move(request.trace);
  if (request.on_accepted)
    turn.submitter = handle<Accepts<msg::TurnAccepted>>();
  if (request.on_events)
    turn.observer = handle<msg::Observer>();
  this->request(std::move(room), ticket, std::move(turn), std::move(done));
  open_.at(ticket).on_events = std::move(request.on_events);
  open_.at(ticket).on_accepted = std::move(request.on_accepted);
}

void FacadeActor::watch(Ticket ticket, WatchRequest request, Handler<void> done) {
  auto room = request.room.value_or(RoomId{});
  open_.emplace(ticket, Open{room, std::move(done), nullptr, std::move(request.on_events)});
  // An empty id would mean every room.
  if (request.room && !room.valid())
    return fail(ticket, {Errc::not_found, "there is no such room"});
  tell(setup_.host, msg::Watch{std::move(room), ticket, handle<msg::Observer>(), request.after});
}

void FacadeActor::listen(Ticket ticket, ListenRequest request, Handler<void> done) {
  auto on_aside = [notify = std::move(request.on_notice)](Aside aside) {
    if (notify)
      notify(std::get<Notice>(std::move(aside)));
  };
  tell(setup_.host, msg::Listen{request.room, ticket, handle<msg::Listener>(), request.client});
  open_.emplace(ticket, Open{std::move(request.room), std::move(done), nullptr, nullptr,
                             std::move(on_aside)});
}

void FacadeActor::follow(Ticket ticket, FollowRequest request, Handler<void> done) {
  tell(setup_.host,
       msg::FollowJournal{request.room, ticket, handle<msg::Follower>(), request.after});
  open_.emplace(ticket, Open{.room = std::move(request.room),
                             .done = std::move(done),
                             .on_items = std::move(request.on_items)});
}

void FacadeActor::cancel(Ticket ticket) {
  const auto open = open_.find(ticket);
  if (open == open_.end())
    return;
  tell(setup_.host, msg::Leave{open->second.room, ticket});
  // A turn ends with its outcome, also when it is cancelled.
  if (!std::holds_alternative<Handler<TurnOutcome>>(open->second.done))
    fail(ticket, {Errc::cancelled, "the operation was cancelled"});
}

void FacadeActor::on(msg::CallProgressed& progressed) {
  if (const auto open = open_.find(progressed.ticket);
      open != open_.end() && open->second.on_progress)
    setup_.callbacks->post([notify = open->second.on_progress,
                            progress = std::move(progressed.progress)] { notify(progress); });
}

void FacadeActor::on(msg::CallAnswered& answered) {
  complete(answered.ticket, std::move(answered.result));
}

void FacadeActor::on(msg::TurnAccepted& accepted) {
  if (const auto open = open_.find(accepted.ticket); open != open_.end())
    setup_.callbacks->post([notify = std::move(open->second.on_accepted), accepted] {
      notify(accepted.turn, accepted.joined);
    });
}

template <class More, class Sink, class Batch>
void FacadeActor::deliver(Ticket ticket, const Sink& sink, Batch batch,
                          const Accepts<More>& source) {
  if (!sink)
    return;
  std::function<void()> more = [task = mailer<msg::FacadeTask>(), source = source.address(),
                                ticket] {
    task([=](FacadeActor& facade) {
      facade.tell(caf::actor_cast<Accepts<More>>(source), More{ticket});
    });
  };
  setup_.callbacks->post([sink, batch = std::move(batch), more = std::move(more)]() mutable {
    sink(std::move(batch), std::move(more));
  });
}

void FacadeActor::on(msg::Events& events) {
  if (const auto open = open_.find(events.ticket); open != open_.end())
    deliver<msg::MoreEvents>(events.ticket, open->second.on_events, std::move(events.events),
                             events.feed);
}

void FacadeActor::on(msg::Entries& entries) {
  if (const auto open = open_.find(entries.ticket); open != open_.end())
    deliver<msg::MoreEntries>(entries.ticket, open->second.on_items, std::move(entries.items),
                              entries.journal);
}

void FacadeActor::on(msg::WatchEnded& ended) {
  complete(ended.ticket, std::move(ended.result));
}

void FacadeActor::pass_on(Ticket ticket, Aside aside) {
  if (const auto open = open_.find(ticket); open != open_.end() && open->second.on_aside)
    setup_.callbacks->post([notify = open->second.on_aside, aside = std::move(aside)]() mutable {
      notify(std::move(aside));
    });
}

void FacadeActor::fail(Ticket ticket, const Error& error) {
  std::visit([&]<class T>(const Handler<T>&) { this->complete<T>(ticket, error); },
             open_.at(ticket).done);
}

} // namespace roomhost
