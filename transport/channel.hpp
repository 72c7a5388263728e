#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/secrets.hpp>
#include <roomhost/messages/tool.hpp>
#include <roomhost/transport/resource.hpp>

#include <variant>
#include <vector>

namespace roomhost {

/// One JSON message to a peer.
struct Outgoing {
  enum class Role {
    plain,
    /// Dropped when the peer is far behind with its reading.
    advisory,
    /// Over HTTP: sent with no session id, and its reply names the new session.
    opens_session,
    /// Over HTTP: later messages wait for it, and then the session's event stream is opened.
    confirms_session,
  };

  std::string text;
  /// Set when it is a request.
  RequestId request;
  Role role = Role::plain;
  /// With `confirms_session`: the `MCP-Protocol-Version` of this and all later messages.
  std::string protocol_version;
  /// Let go once the message is written or dropped.
  Receipt receipt;
  /// Over HTTP: a request that has any belongs to no session, and is sent with these.
  Headers headers;
};

/// A request or a notification that came on the HTTP response to one of our requests.
struct Related {
  RequestId request;
  Json message;
};

/// A message that was thrown away: too large, nested too deeply, or not JSON although it began as
/// an object. Lines that are plainly something else, such as a banner, are not reported.
struct Unreadable {
  enum class Cause { too_large, too_deep, malformed, no_memory };

  Cause cause;
  /// The request that it answers, if its id could be found and it has no `method`.
  RequestId answers;
};

/// One request will get no answer. The channel itself goes on.
struct RequestFailed {
  enum class Cause {
    /// It never left: no connection could be made.
    not_sent,
    /// Refused unread, because the server has forgotten the session that it was sent in.
    session_expired,
    /// Refused unread, with 401.
    unauthorized,
    /// Refused unread, as all will be until a person has signed in.
    sign_in_required,
    /// Refused unread, until a person has signed in again and granted more.
    scope_required,
    /// It may have run.
    unknown_outcome,
  };

  RequestId request;
  Cause cause;
  /// A clause with the server as its subject, and no secret: "answered HTTP 503".
  std::string detail;
  /// Where to sign in, if that is wanted and the host takes callbacks.
  std::string sign_in_url;
  /// As in `ChannelEnded`.
  bool retryable = false;
};

/// The peer is gone, or never came. It is the last thing reported. The channel must still be
/// closed.
struct ChannelEnded {
  enum class Cause { command_not_found, unauthorized, sign_in_required, guard_lost, other };

  Cause cause = Cause::other;
  /// A clause with the peer as its subject, and no secret: "exited with status 3: <its stderr>".
  std::string detail;
  /// As in `RequestFailed`.
  std::string sign_in_url;
  /// This machine was short of something, such as descriptors, so another try may succeed.
  bool retryable = false;
};

using Incoming = std::variant<Json, Unreadable, RequestFailed, ChannelEnded, Related>;

/// Takes what arrived, in order. It must not block.
using ChannelSink = std::function<void(std::vector<Incoming>)>;

struct ChannelOptions {
  std::size_t max_message_bytes = 0;
  std::size_t max_depth = Json::default_depth;
  /// When set, a peer that takes none of its waiting input for this long has ended.
  std::optional<Millis> stall_timeout;
  std::shared_ptr<const Secrets> secrets;
  /// Of an MCP server: whose sign-in it uses.
  RoomId room;
  std::string server;
};

/// JSON messages to and from one peer: a child process or an HTTP server. It can be used at once;
/// a failure to open arrives as `ChannelEnded`. Nothing is delivered once `close` is called, and
/// what was sent before that is still written if the peer takes it promptly.
class Channel : public Resource {
public:
  virtual void send(Outgoing message) = 0;

  /// Gives up on a request. One that has not begun to leave is dropped. Otherwise `notice`, unless
  /// it is empty, is sent after it.
  virtual void withdraw(RequestId request, std::string notice) = 0;

  /// After each batch the channel delivers no more, and soon reads no more, until this is called.
  virtual void resume() = 0;
};

} // namespace roomhost
