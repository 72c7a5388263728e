#pragma once

#include <roomhost/actors/turn/context.hpp>

namespace roomhost {

/// What a turn's models use: as the relay counts it or, with no relay, as the agent says.
class ModelUsage {
public:
  explicit ModelUsage(TurnContext& turn) : turn_{turn} {}

  /// `relay` may be null.
  void begin(msg::ModelRelay relay);
  bool relayed() const { return relayed_; }
  bool from_relay() const { return relay_ && turn_.actor.sender() == relay_.address(); }

  void on(const step::Spent& spent);
  void on(const msg::ModelUsed& used);
  void on(const msg::ModelFailed& failed);
  /// Why the newest request failed, if it did.
  const std::optional<std::string>& failure() const { return failure_; }

  /// The relay cuts off what is under way, and says what that had used.
  void stop_requests() const { turn_.actor.tell(relay_, msg::StopRequests{}); }
  /// The same with no waiting for that, so the first estimates stand.
  void end();

private:
  void add(const std::string& model, const Usage& usage);

  TurnContext& turn_;
  msg::ModelRelay relay_;
  bool relayed_ = false;
  bool any_passed_ = false;
  std::optional<std::string> failure_;
};

} // namespace roomhost
