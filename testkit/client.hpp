#pragma once

#include <roomhost/messages/protocol/client.hpp>
#include <roomhost/testkit/failure.hpp>
#include <roomhost/testkit/stage.hpp>

namespace roomhost::testkit {

/// Everything that has come back for one ticket, so that a second or a late answer shows.
template <class T>
struct Replies {
  RoomId room;
  Ticket ticket;
  std::vector<Result<T>> answers;
  std::vector<Json> progress;
  std::vector<Aside> asides;
  std::vector<Event> events;
  std::vector<msg::TurnAccepted> acceptances;
  std::vector<JournalItem> items;

  bool answered() const { return !answers.empty(); }

  /// `waiting`, `ok` or the error's code. More than one answer is `answered twice`.
  std::string_view outcome() const {
    if (answers.size() != 1)
      return answers.empty() ? "waiting" : "answered twice";
    return answers.front() ? "ok" : name_of(answers.front().error().code);
  }

  /// Each throws `Failure` unless there is such an answer.
  decltype(auto) value() const {
    if (outcome() != "ok")
      throw Failure{"expected an answer, but the outcome is " + std::string{outcome()}};
    return *answers.front();
  }
  const Error& error() const {
    if (answers.size() != 1 || answers.front())
      throw Failure{"expected an error, but the outcome is " + std::string{outcome()}};
    return answers.front().error();
  }

  /// The bodies of the events of that kind.
  template <class Body>
  std::vector<Body> seen() const {
    std::vector<Body> bodies;
    for (const auto& event : events)
      if (const auto* body = std::get_if<Body>(&event.body))
        bodies.push_back(*body);
    return bodies;
  }

  /// The asides of that kind. A listener's are all of them notices.
  template <class Kind>
  std::vector<Kind> heard() const {
    std::vector<Kind> found;
    for (const auto& aside : asides)
      if (const auto* one = std::get_if<Kind>(&aside))
        found.push_back(*one);
    return found;
  }
};

/// An actor that talks to a host for a test. It filters nothing. What `send` gives lives as long as
/// the client does, and fills in as the stage runs.
class Client {
public:
  Client(Stage& stage, msg::HostService host);
  ~Client() { die(); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// The client fills in the ticket, and itself as caller or observer.
  template <Request M>
  Replies<typename M::Reply>& send(M request) {
    using Reply = typename M::Reply;
    auto& replies = open<Reply>();
    if constexpr (requires { request.room; }) {
      replies.room = request.room;
      request.ticket = replies.ticket;
    }
    if constexpr (requires { request.observer; })
      request.observer = actor().handle<msg::Observer>();
    if constexpr (requires { request.submitter; })
      request.submitter = actor().handle<Accepts<msg::TurnAccepted>>();
    actor().ask(host_, std::move(request),
                [&replies](Result<Reply> result) { replies.answers.push_back(std::move(result)); });
    return replies;
  }
  Replies<ToolResult>& send(msg::Call call);
  Replies<void>& send(msg::Watch watch);
  Replies<void>& send(msg::Listen listen);
  Replies<void>& send(msg::FollowJournal follow);
  void send(msg::Put put) { actor().tell(host_, std::move(put)); }
  void send(msg::Forget forget) { actor().tell(host_, std::move(forget)); }

  template <class T>
  void leave(const Replies<T>& replies) {
    actor().tell(host_, msg::Leave{replies.room, replies.ticket});
  }

  void die();
  bool alive() const { return actor_ != nullptr; }
  caf::actor_id id() const { return handle_.id(); }

  /// While set, it asks for no more events or entries, or keeps the receipts of its results.
  bool slow_observer = false;
  bool slow_writer = false;
  /// Clears both, and does what it had put off.
  void catch_up();

private:
  class State;

  /// What any ticket's replies take, whatever the type of its answer.
  struct Slot {
    std::shared_ptr<void> replies;
    std::vector<Event>* events;
  };

  template <class T>
  Replies<T>& open() {
    auto replies = std::make_shared<Replies<T>>();
    replies->ticket = Ticket{slots_.size() + 1};
    slots_.push_back({replies, &replies->events});
    return *replies;
  }

  template <class T>
  Replies<T>& replies_of(Ticket ticket) {
    return *static_cast<Replies<T>*>(slots_.at(ticket.value - 1).replies.get());
  }

  Actor& actor();

  Stage& stage_;
  msg::HostService host_;
  AcceptsAll<msg::Caller, msg::Observer, Accepts<msg::Noticed, msg::TurnAccepted, msg::Entries>>
      handle_;
  Actor* actor_ = nullptr;
  std::vector<Slot> slots_;
  std::vector<msg::Events> unacknowledged_;
  std::vector<msg::Entries> unacknowledged_entries_;
  std::vector<Receipt> receipts_;
};

} // namespace roomhost::testkit
