#include <roomhost/actors/connection/upstream_handshake.hpp>

namespace roomhost {

void UpstreamHandshake::begin() {
  stop();
  const auto& server = upstream_.server;
  handshake_.emplace(server, remembered_,
                     server.start_timeout.value_or(upstream_.limits.start_timeout));
  perform(handshake_->begin());
}

void UpstreamHandshake::stop() {
  handshake_.reset();
  silence_.stop();
  upstream_.drop(std::exchange(probe_, {}));
  upstream_.drop(std::exchange(initialize_, {}));
}

void UpstreamHandshake::take(RequestId id, const Result<Json>& result) {
  const bool probed = id == probe_;
  (probed ? probe_ : initialize_) = {};
  const auto read = [&]() -> Result<mcp::Greeting> {
    if (!result)
      return result.error();
    auto greeting = probed ? mcp::read_discovery(*result) : mcp::read_greeting(*result);
    if (!greeting)
      return upstream_.errors.about(upstream_.errors.secrets()->mask(greeting.error().detail));
    return greeting;
  };
  perform(probed ? handshake_->on_probed(read()) : handshake_->on_initialized(read()));
}

void UpstreamHandshake::perform(mcp::Handshake::Step step) {
  using mcp::Handshake;
  if (auto* greeting = std::get_if<mcp::Greeting>(&step)) {
    remembered_ = greeting->era;
    stop();
    return done_(std::move(*greeting));
  }
  if (const auto* error = std::get_if<Error>(&step)) {
    stop();
    return done_(Error{error->code, error->detail, error->retryable});
  }
  if (std::holds_alternative<Handshake::Probe>(step)) {
    probe_ = upstream_.next_request();
    upstream_.send(probe_, upstream_.dialect.discover(probe_));
  } else if (std::holds_alternative<Handshake::Initialize>(step)) {
    initialize_ = upstream_.next_request();
    upstream_.channel->send({upstream_.dialect.initialize(initialize_, handshake_->revision()),
                             initialize_, Outgoing::Role::opens_session});
  }
  if (handshake_->minds_silence())
    silence_.start(handshake_->silence_timeout(), [this] { perform(handshake_->on_silence()); });
  else
    silence_.stop();
}

bool UpstreamHandshake::blames_the_probe() {
  if (!handshake_ || !handshake_->probe_is_suspect())
    return false;
  remembered_ = Era::legacy;
  return true;
}

Error UpstreamHandshake::explain(Error cause) const {
  if (!handshake_ || !handshake_->refusal())
    return cause;
  return {handshake_->refusal()->code, handshake_->refusal()->detail};
}

Error UpstreamHandshake::give_up_waiting() {
  auto error = upstream_.errors.too_slow(method_of(initialize_ ? initialize_ : probe_));
  if (probe_ && blames_the_probe())
    error.detail += R"(; if server/discover is what silences it, set its "era" to "legacy")";
  return explain(std::move(error));
}

} // namespace roomhost
