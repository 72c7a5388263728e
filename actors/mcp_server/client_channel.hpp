#pragma once

#include <roomhost/messages/tool.hpp>
#include <roomhost/messages/tracer.hpp>

#include <set>

namespace roomhost {

/// The end of what one message from an MCP client leads to.
struct ClientReply {
  /// One line of JSON. Empty when there is nothing to say: the message held no request, or each of
  /// its requests was cancelled.
  std::string text;
  unsigned http_status = 200;
  /// Keep this until `text` is written.
  Receipt receipt;
  /// A large value that belongs in `text` at that offset, and is sent from where it lies.
  Json large;
  std::size_t large_at = 0;

  /// Adds a part of `owner` to the end.
  void append(const Json& owner, JsonView part);
  /// `text`, with `large` in its place.
  std::string take_whole();
};

/// What becomes of a message while its client is behind with its reading.
enum class Urgency {
  /// It is dropped: progress and logs.
  advisory,
  /// It waits if there is space, and stands for any later one that is the same.
  update,
  /// The same, with space always: there are only so many lists that can change.
  change,
  /// It is written all the same, because the room bounds these.
  essential,
};

/// The way back to an MCP client: stdout, or the response to one HTTP request.
class ClientChannel {
public:
  virtual ~ClientChannel() = default;

  virtual bool is_http() const { return false; }
  /// Empty if the request has none.
  virtual std::string_view header(std::string_view /*name*/) const { return {}; }

  /// Whether what is sent now can reach the client.
  virtual bool streams() const = 0;
  /// A notification or a request.
  virtual void send(std::string message, Urgency urgency) = 0;
  /// Called once for each message that came this way, maybe before the session has returned.
  virtual void reply(ClientReply reply) = 0;

  /// The span of the HTTP request, if it has one. Each MCP request in it then gets one too.
  virtual const OpenSpan* span() const { return nullptr; }
  /// Whether those may name a tool.
  virtual bool names_tools() const { return false; }
};

using ClientChannelPtr = std::shared_ptr<ClientChannel>;

/// The notifications that wait for a client to catch up.
class HeldNews {
public:
  bool empty() const { return messages_.empty(); }
  void hold(std::string message, Urgency urgency);
  std::set<std::string> take();

private:
  std::set<std::string> messages_;
  std::size_t bytes_ = 0;
};

} // namespace roomhost
