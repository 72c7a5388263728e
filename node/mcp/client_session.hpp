#pragma once

#include <roomhost/actors/host.hpp>

#include <map>

namespace roomhost {

/// Whether a room can be served in that revision of MCP.
bool serves_revision(std::string_view revision);

/// A room as an MCP server for one client, over any transport. It holds the client's ids and its
/// subscription, and outlives generations. Dropping it cancels all that is pending, after which no
/// sink is called. Use it on the host's loop only.
class ClientSession : public std::enable_shared_from_this<ClientSession> {
  struct Key {};

public:
  /// What to do with a request whose id the client already has pending.
  enum class EqualIds {
    /// On one stream, where their answers could not be told apart.
    refuse,
    /// Where each request has a stream of its own. A cancel that names such an id does nothing.
    allow,
  };

  struct Options {
    EqualIds equal_ids = EqualIds::refuse;
    /// Takes the notifications that belong to no request, from `initialize` on. All say that the
    /// tools changed, so a transport that is behind need keep only one.
    std::function<void(std::string message)> on_notification;
    /// Called if the room is removed or the host shuts down after `initialize`. May be empty.
    std::function<void()> on_room_gone;
  };

  /// The end of what one message from the client leads to.
  struct Reply {
    /// One line of JSON. Empty when there is nothing to say: the message held no request, or each
    /// of its requests was cancelled.
    std::string text;
    /// The message as a whole was not JSON-RPC, and `text` is the error.
    bool malformed = false;
    /// Keep this until `text` is written.
    Receipt receipt;
  };

  /// Where the output for one message goes. Either may be called before `receive` returns.
  struct Sink {
    /// Takes progress notifications, and may drop them. Empty: the server is asked for none.
    std::function<void(std::string message)> on_progress;
    /// Called once, and last.
    std::function<void(Reply)> on_reply;
  };

  /// Starts nothing. The host outlives the session.
  static std::shared_ptr<ClientSession> make(Host& host, RoomId room, Options options);
  ClientSession(Key, Host& host, RoomId room, Options options);
  ~ClientSession();
  ClientSession(const ClientSession&) = delete;
  ClientSession& operator=(const ClientSession&) = delete;

  /// The reply to a message that could not be parsed, or was too large to be.
  static Reply unreadable(const Error& cause, JsonView id = {});

  /// Takes one message or, in the revision that has them, a batch. Cancelling the operation is as
  /// if the client had cancelled each request in it.
  Operation receive(const Json& message, Sink sink);

  /// The negotiated revision. Empty until an `initialize` has succeeded.
  std::string_view revision() const { return revision_; }

  /// How many requests wait for the room.
  std::size_t pending() const { return requests_.size(); }

private:
  class Exchange;
  struct Request;

  void take(const Json& message, const std::shared_ptr<Exchange>& exchange);
  void initialize(JsonView id, JsonView params, Exchange& exchange);
  void subscribe();
  void list_tools(JsonView id, JsonView params, const std::shared_ptr<Exchange>& exchange);
  void call_tool(JsonView id, const Json& params, const std::shared_ptr<Exchange>& exchange);
  std::shared_ptr<Request> admit(JsonView id, const std::shared_ptr<Exchange>& exchange);
  void cancel_named(JsonView id);
  void cancel_all_of(const std::shared_ptr<Exchange>& exchange);
  void finish(const std::shared_ptr<Request>& request, std::string answer, Receipt receipt = {});
  void cancel(std::shared_ptr<Request> request);

  Host& host_;
  RoomId room_;
  Options options_;
  std::string_view revision_;
  Operation subscription_;
  /// By id, as it was spelt.
  std::multimap<std::string_view, std::shared_ptr<Request>> requests_;
};

} // namespace roomhost
