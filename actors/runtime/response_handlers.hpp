#pragma once

#include <caf/scheduled_actor.hpp>

namespace roomhost {

/// CAF 0.17 has no public way to find a response handler, or to take one back.
struct ResponseHandlers : caf::scheduled_actor {
  static auto& of(caf::scheduled_actor& actor) {
    return actor.*&ResponseHandlers::multiplexed_responses_;
  }
};

} // namespace roomhost
