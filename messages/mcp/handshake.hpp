#pragma once

#include <roomhost/messages/mcp/client_wire.hpp>

namespace roomhost::mcp {

/// Finds the era that a server speaks. It probes with `server/discover`, and falls back on
/// `initialize`; with a server that was legacy before, the other way round.
///
/// Silence may be a server that ignores the probe, or one that is still starting. So `initialize`
/// is then sent behind the probe, and the answers decide. A server that accepts both may have tied
/// itself to the session, and a second probe tells.
///
/// A server should answer `initialize` with a revision of its own. One that refuses instead, and
/// names an older revision, is asked again with that.
class Handshake {
public:
  struct Wait {};
  struct Probe {};
  struct Initialize {};
  /// A greeting or an error is the end.
  using Step = std::variant<Wait, Probe, Initialize, Greeting, Error>;

  Handshake(const ServerSpec& server, std::optional<Era> remembered, Millis deadline);

  Step begin();
  Step on_probed(Result<Greeting> answer);
  Step on_initialized(Result<Greeting> answer);
  /// While it `minds_silence()`, nothing has come for `silence_timeout()` since the last step.
  Step on_silence();

  /// What `Initialize` asks for.
  std::string_view revision() const { return revision_; }
  bool minds_silence() const { return modern_ || !(pin_ || initializing_ || refusal_); }
  Millis silence_timeout() const { return silence_timeout_; }
  /// Whether a server that dies or stays silent now might not have, had it not been probed.
  bool probe_is_suspect() const { return !pin_ && !legacy_first_ && !modern_ && !refusal_; }
  /// Why `initialize` failed, if it has. That says more than whatever goes wrong after it.
  const std::optional<Error>& refusal() const { return refusal_; }

private:
  Step probe();
  Step initialize();

  std::optional<Era> pin_;
  bool legacy_first_;
  Millis silence_timeout_;

  std::string_view revision_ = legacy_client_revision;
  bool probed_ = false;
  bool probing_ = false;
  bool probe_retried_ = false;
  bool initializing_ = false;
  /// What one request brought while the other was not settled.
  std::optional<Greeting> modern_;
  std::optional<Greeting> legacy_;
  std::optional<Error> refusal_;
};

} // namespace roomhost::mcp
