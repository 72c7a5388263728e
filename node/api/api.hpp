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

private:
  Result<void> authorize(const Route* route, Request& request) const;

  Services& services_;
  std::string admin_hash_;
  Gate gate_;
};

} // namespace roomhost::serve
