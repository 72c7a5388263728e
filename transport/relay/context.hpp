#pragma once

#include <roomhost/messages/provider/endpoint.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_client.hpp>
#include <roomhost/transport/http_server/exchange.hpp>
#include <roomhost/transport/model_relay.hpp>

#include <atomic>

namespace roomhost::relay {

/// What a relay's requests share. Any thread may use what is constant or atomic.
struct Context {
  Context(std::shared_ptr<Dialer> dialer, const ModelRelayOptions& options,
          provider::Endpoint endpoint, ModelSink sink);

  void report(model_request::Report report) const;
  /// Gives the agent an error of the relay's own, in the provider's format. Zero: the status that
  /// goes with the error.
  void refuse(httpd::Exchange& agent, const Error& error, unsigned status = 0) const;

  const std::shared_ptr<Dialer> dialer;
  const provider::Rules rules;
  const provider::Format& format;
  const provider::Endpoint endpoint;
  const ModelSink sink;
  /// Set once the relay has been told to close.
  std::atomic<bool> silent = false;
  HttpClient client;
};

} // namespace roomhost::relay
