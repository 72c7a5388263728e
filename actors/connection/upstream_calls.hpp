#pragma once

#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

/// The calls that one connection owes an answer. A call's request id is twice its own id, which
/// leaves the odd ones for the connection.
class UpstreamCalls {
public:
  explicit UpstreamCalls(const Actor& owner) : owner_{owner} {}

  bool contains(RequestId id) const { return calls_.contains(id); }
  bool any_waiting() const { return !waiting_.empty(); }

  void add(msg::Invoke call);
  void send_waiting(Channel& channel);
  /// Tells the server, if the call has left.
  void revoke(CallId call, Channel* channel);

  void progress(RequestId id, Json params);
  void answer(RequestId id, Result<Json> result);
  /// `cause` gains whether each call may have run.
  void fail(RequestId id, Error cause, bool may_have_run);
  void fail_all(const Error& cause);

  /// The calls that were sent so far belong to an earlier MCP session.
  void begin_session() { ++session_; }

  enum class Expiry { session_is_current, session_was_replaced, refused_twice };
  /// The server refused the call unread, because it had forgotten its session. Unless that is the
  /// second time, the call waits to be sent again.
  Expiry expire(RequestId id);

private:
  struct Pending {
    msg::Invoke call;
    std::uint64_t session = 0;
    bool refused_before = false;
    std::size_t progress_bytes = 0;
    Time progress_since;
  };

  const Actor& owner_;
  std::map<RequestId, Pending> calls_;
  std::set<RequestId> waiting_;
  std::uint64_t session_ = 0;
};

} // namespace roomhost
