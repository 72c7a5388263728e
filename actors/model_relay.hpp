#pragma once

#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

namespace msg {

struct RelayOpened {
  Result<ModelAccess> access;
};

/// For the journal.
struct RelayNoticed {
  std::string_view code;
  std::string detail;
};

struct KeyRefused {};

using RelayOwner = Accepts<RelayOpened, RelayNoticed, KeyRefused, ModelUsed>;

} // namespace msg

struct ModelRelaySetup {
  ChildContext context;
  msg::RelayOwner room;
  ModelRelayOptions options;
  /// The key is the resolver's, so another generation may have a better one.
  bool renewable = false;
};

/// Decides which of the agent's requests go on to the provider, and tells the room and the turn
/// what each has used.
msg::ModelRelay spawn_model_relay(caf::actor_system& system, ModelRelaySetup setup);

} // namespace roomhost
