#include <roomhost/transport/relay/context.hpp>

namespace roomhost::relay {

Context::Context(std::shared_ptr<Dialer> dialer, const ModelRelayOptions& options,
                 provider::Endpoint endpoint, ModelSink sink)
    : dialer{std::move(dialer)}, rules{options.provider, options.model, options.sealed},
      format{provider::format_of(options.provider.api)}, endpoint{std::move(endpoint)},
      sink{std::move(sink)}, client{this->dialer, options.provider.ca_file} {}

void Context::report(model_request::Report report) const {
  if (!silent)
    sink(std::move(report));
}

void Context::refuse(httpd::Exchange& agent, const Error& error, unsigned status) const {
  if (status == 0)
    status = provider::status_for(error);
  agent.add_header("x-should-retry", error.retryable ? "true" : "false");
  agent.respond_json(status, format.error_body(status, error));
}

} // namespace roomhost::relay
