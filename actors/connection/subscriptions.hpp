#pragma once

#include <roomhost/actors/connection/upstream.hpp>

#include <set>

namespace roomhost {

/// Keeps a server telling of its changes: in a session with `resources/subscribe`, and otherwise
/// with one `subscriptions/listen`.
class UpstreamSubscriptions {
public:
  explicit UpstreamSubscriptions(Upstream& upstream) : upstream_{upstream} {}

  const std::set<std::string>& followed() const { return followed_; }
  void follow(std::set<std::string> uris);

  /// From a greeting until that greeting no longer holds.
  void begin();
  void end();

  /// Calls wait while it is, since over HTTP one could cause an update that is not yet asked for.
  bool catching_up() const { return catch_up_.running(); }

  bool contains(RequestId id) const {
    return id && (id == opening_ || id == listening_ || asking_.contains(id));
  }
  /// One of its requests is over, with that error or none.
  void take_end(RequestId id, const Error* error);

  enum class Opened { not_yet, first, without_a_gap, after_a_gap };
  Opened take_acknowledgement(RequestId id);

private:
  void subscribe();
  void listen();
  void hold_calls();
  void release_calls();

  Upstream& upstream_;
  std::set<std::string> followed_;
  bool active_ = false;
  Timer catch_up_{upstream_.actor};

  std::set<std::string> subscribed_;
  /// Those that may be in only one of `followed_` and `subscribed_`.
  std::set<std::string> unsettled_;
  std::map<RequestId, std::string> asking_;

  /// A listen stays open until the one that replaces it is acknowledged.
  RequestId opening_;
  RequestId listening_;
  Time listening_since_;
  unsigned drops_ = 0;
  bool gap_ = false;
  Timer retry_{upstream_.actor};
};

} // namespace roomhost
