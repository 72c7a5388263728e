#pragma once

#include <roomhost/actors/connection/upstream.hpp>
#include <roomhost/messages/mcp/handshake.hpp>

namespace roomhost {

/// Carries out a connection's handshakes, and remembers the era from one to the next.
class UpstreamHandshake {
public:
  /// `done` takes the outcome of each that is not stopped.
  UpstreamHandshake(Upstream& upstream, std::optional<Era> remembered, Handler<mcp::Greeting> done)
      : upstream_{upstream}, remembered_{remembered}, done_{std::move(done)} {}

  void begin();
  void stop();

  bool contains(RequestId id) const { return id && (id == probe_ || id == initialize_); }
  std::string_view method_of(RequestId id) const {
    return id == probe_ ? "server/discover" : "initialize";
  }
  void take(RequestId id, const Result<Json>& result);

  /// The server has died. If that may be the probe's doing, says so, and the next handshake has
  /// none.
  bool blames_the_probe();
  /// What to report when the handshake is cut short by that, or by its deadline.
  Error explain(Error cause) const;
  Error give_up_waiting();

private:
  void perform(mcp::Handshake::Step step);

  Upstream& upstream_;
  std::optional<Era> remembered_;
  Handler<mcp::Greeting> done_;
  std::optional<mcp::Handshake> handshake_;
  RequestId probe_;
  RequestId initialize_;
  Timer silence_{upstream_.actor};
};

} // namespace roomhost
