#pragma once

#include <roomhost/node/api/gate.hpp>
#include <roomhost/node/api/identity.hpp>
#include <roomhost/node/service/metrics.hpp>

namespace roomhost::serve {

/// Takes each request to its route. Who may ask is decided from the head, before any body is read.
class Api {
public:
  Api(Services& services, Log& log, std::string admin_hash)
      : services_{services}, log_{log}, admin_hash_{std::move(admin_hash)} {}

  /// By the label that a request is given. The first is for those that have no route.
  static std::vector<RouteLabel> labels();

  void set_gate(Gate gate) { gate_ = std::move(gate); }
  void take(const httpd::ExchangePtr& http);

  // -- The steps of `take`, for a cluster to come between -----------------------------------------

  bool lets_in(httpd::Exchange& http) const { return gate_.lets_in(http); }
  /// Null if there is none. It gives the request the parameters of its path and its query.
  static Result<const Route*> route(Request& request);
  Result<Identity> identify(const Route* route, const Request& request) const {
    return serve::identify(route, request, admin_hash_);
  }
  /// Counts the request against its room and token. Past their share, it refuses and returns false.
  static bool charge(const Route& route, const Request& request, bool admin);
  /// Names what the route will ignore, in the response and the log. For a route that ignores
  /// nothing, it refuses and returns false.
  bool review(const Route& route, Request& request);
  /// With `admin`, its token has been seen already, perhaps by another node.
  void dispatch(const httpd::ExchangePtr& http, bool admin);

private:
  Result<void> authorize(const Route* route, Request& request, bool admin) const;
  void handle(const Route& route, Request& request);
  bool may_log_for_a_stranger();

  Services& services_;
  Log& log_;
  std::string admin_hash_;
  Gate gate_;
  std::chrono::steady_clock::time_point strangers_period_end_;
  std::size_t strangers_lines_ = 0;
};

} // namespace roomhost::serve
