#include <roomhost/messages/mcp/handshake.hpp>

#include <algorithm>
#include <utility>

namespace roomhost::mcp {
namespace {

constexpr Millis stdio_probe_timeout{500};
/// Over HTTP nearly every server answers somehow, and a far one takes a while.
constexpr Millis http_probe_timeout{2000};

} // namespace

Handshake::Handshake(const ServerSpec& server, std::optional<Era> remembered, Millis deadline)
    : pin_{server.era} {
  const auto* http = std::get_if<HttpServer>(&server.link);
  if (std::holds_alternative<FunctionServer>(server.link) ||
      (http != nullptr && http->transport == HttpTransport::sse))
    pin_ = Era::legacy;
  legacy_first_ = (pin_ ? pin_ : remembered) == Era::legacy;
  silence_timeout_ =
      remembered == Era::modern
          ? deadline / 2
          : std::min(http != nullptr ? http_probe_timeout : stdio_probe_timeout, deadline / 4);
}

Handshake::Step Handshake::begin() {
  return legacy_first_ ? initialize() : probe();
}

Handshake::Step Handshake::on_probed(Result<Greeting> answer) {
  probing_ = false;
  if (answer && !initializing_)
    return std::move(*answer);
  if (answer) {
    modern_ = std::move(*answer);
    return Wait{};
  }
  if (offers_modern_revision(JsonView{answer.error().upstream}) &&
      !std::exchange(probe_retried_, true))
    return probe();
  if (legacy_)
    return *legacy_;
  if (refusal_ || pin_)
    return refusal_.value_or(answer.error());
  return initializing_ ? Wait{} : initialize();
}

Handshake::Step Handshake::on_initialized(Result<Greeting> answer) {
  initializing_ = false;
  if (answer && !modern_)
    return std::move(*answer);
  if (answer) {
    legacy_ = std::move(*answer);
    return probe();
  }
  if (modern_)
    return *modern_;
  if (const auto older = older_revision_in(answer.error(), revision_); !older.empty()) {
    revision_ = older;
    return initialize();
  }
  refusal_ = answer.error();
  if (probing_)
    return Wait{};
  return probed_ || pin_ ? *refusal_ : probe();
}

Handshake::Step Handshake::on_silence() {
  if (modern_)
    return legacy_.value_or(*modern_);
  return initialize();
}

Handshake::Step Handshake::probe() {
  probed_ = probing_ = true;
  return Probe{};
}

Handshake::Step Handshake::initialize() {
  initializing_ = true;
  return Initialize{};
}

} // namespace roomhost::mcp
