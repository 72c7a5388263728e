#pragma once

#include <roomhost/node/api/gate.hpp>
#include <roomhost/node/api/routes.hpp>
#include <roomhost/node/serve/metrics.hpp>

namespace roomhost::serve {

/// Takes each request to its route. Who may ask is decided from the head, before any body is read.
class Api {
public:
  Api(Services& services, std::string admin_hash)
      : services_{services}, admin_hash_{std::move(admin_hash)} {}

  /// By the label that a request is given. The first is for those that have no route.
  static std::vector<RouteLabel> labels();

  void set_gate(Gate gate) { gate_ = std::move(gate); }
  void take(const httpd::ExchangePtr& http);

  // -- The steps of `take`, for a cluster to come between -----------------------------------------

  bool lets_in(httpd::Exchange& http) const { return gate_.lets_in(http); }
  /// Null if there is none. It gives the request the parameters of its path and its query.
  static Result<const Route*> route(Request& request);
  /// Whether the request has the admin's token, or else its room's.
  Result<bool> identify(const Route* route, const Request& request) const;
  /// With `admin`, its token has been seen already, perhaps by another node.
  void dispatch(const httpd::ExchangePtr& http, bool admin);

private:
  Result<void> authorize(const Route* route, Request& request, bool admin) const;

  Services& services_;
  std::string admin_hash_;
  Gate gate_;
};

} // namespace roomhost::serve
