#include <roomhost/testkit/client.hpp>

#include <roomhost/actors/runtime/spawn.hpp>

namespace roomhost::testkit {

class Client::State final : public Actor {
public:
  static constexpr const char* name = "client";
  using Handle = AcceptsAll<msg::Caller, msg::Observer,
                            Accepts<msg::Noticed, msg::TurnAccepted, msg::Entries>>;
  using Setup = Client*;

  State(caf::scheduled_actor& self, Client* client) : Actor{self}, client_{*client} {
    client_.actor_ = this;
  }
  ~State() override { client_.actor_ = nullptr; }

  void on(msg::CallProgressed& progressed) {
    client_.replies_of<ToolResult>(progressed.ticket).progress.push_back(progressed.progress);
  }

  void on(msg::CallAside& heard) {
    client_.replies_of<ToolResult>(heard.ticket).asides.push_back(heard.aside);
  }

  void on(msg::Noticed& noticed) {
    client_.replies_of<void>(noticed.ticket).asides.emplace_back(noticed.notice);
  }

  void on(msg::CallAnswered& answered) {
    auto receipt = answered.result ? std::move(answered.result->receipt) : nullptr;
    if (client_.slow_writer)
      client_.receipts_.push_back(std::move(receipt));
    client_.replies_of<ToolResult>(answered.ticket).answers.push_back(answered.result);
  }

  void on(msg::TurnAccepted& accepted) {
    client_.replies_of<TurnOutcome>(accepted.ticket).acceptances.push_back(accepted);
  }

  void on(msg::Events& batch) {
    auto& events = *client_.slots_.at(batch.ticket.value - 1).events;
    std::move(batch.events.begin(), batch.events.end(), std::back_inserter(events));
    if (client_.slow_observer)
      client_.unacknowledged_.push_back({batch.ticket, {}, batch.feed});
    else
      tell(batch.feed, msg::MoreEvents{batch.ticket});
  }

  void on(msg::Entries& batch) {
    auto& items = client_.replies_of<void>(batch.ticket).items;
    std::move(batch.items.begin(), batch.items.end(), std::back_inserter(items));
    if (client_.slow_observer)
      client_.unacknowledged_entries_.push_back({batch.ticket, {}, batch.journal});
    else
      tell(batch.journal, msg::MoreEntries{batch.ticket});
  }

  void on(msg::WatchEnded& ended) {
    client_.replies_of<void>(ended.ticket).answers.push_back(ended.result);
  }

private:
  Client& client_;
};

Client::Client(Stage& stage, msg::HostService host)
    : stage_{stage}, host_{std::move(host)}, handle_{spawn_actor<State>(stage.system(), this)} {
  stage_.drain(id());
}

Replies<ToolResult>& Client::send(msg::Call call) {
  auto& replies = open<ToolResult>();
  replies.room = call.room;
  call.ticket = replies.ticket;
  call.caller = handle_;
  actor().tell(host_, std::move(call));
  return replies;
}

Replies<void>& Client::send(msg::Watch watch) {
  auto& replies = open<void>();
  replies.room = watch.room;
  watch.ticket = replies.ticket;
  watch.observer = handle_;
  actor().tell(host_, std::move(watch));
  return replies;
}

Replies<void>& Client::send(msg::Listen listen) {
  auto& replies = open<void>();
  replies.room = listen.room;
  listen.ticket = replies.ticket;
  listen.listener = handle_;
  actor().tell(host_, std::move(listen));
  return replies;
}

Replies<void>& Client::send(msg::FollowJournal follow) {
  auto& replies = open<void>();
  replies.room = follow.room;
  follow.ticket = replies.ticket;
  follow.follower = handle_;
  actor().tell(host_, std::move(follow));
  return replies;
}

void Client::die() {
  if (!alive())
    return;
  receipts_.clear();
  unacknowledged_.clear();
  unacknowledged_entries_.clear();
  caf::anon_send_exit(handle_, caf::exit_reason::kill);
  stage_.drain(id());
}

void Client::catch_up() {
  slow_observer = slow_writer = false;
  receipts_.clear();
  for (const auto& batch : std::exchange(unacknowledged_, {}))
    actor().tell(batch.feed, msg::MoreEvents{batch.ticket});
  for (const auto& batch : std::exchange(unacknowledged_entries_, {}))
    actor().tell(batch.journal, msg::MoreEntries{batch.ticket});
}

Actor& Client::actor() {
  if (actor_ == nullptr)
    throw Failure{"the client has died"};
  return *actor_;
}

} // namespace roomhost::testkit
