#pragma once

#include "dice.hpp"

#include <roomhost/testkit/rig.hpp>

namespace roomhost::simulation {

inline void insist(bool holds, const char* breach) {
  if (!holds)
    throw testkit::Failure{breach};
}

/// One actor takes one message, or the world ends one action. Says whether there was any.
/// `lingering`, if set, gives the chance that an action of that name is passed over.
inline bool take_random_step(testkit::Rig& rig, Dice& dice, unsigned fault_percent,
                             unsigned (*lingering)(const std::string& action)) {
  auto& stage = rig.stage();
  auto& actions = rig.actions();
  const auto waiting = actions.waiting().size();
  if (stage.ready() > 0 && (waiting == 0 || dice.chance(80))) {
    stage.step(dice.below(stage.ready()));
  } else if (waiting > 0) {
    const auto action = dice.below(waiting);
    if (lingering == nullptr || !dice.chance(lingering(actions.waiting()[action].name)))
      dice.chance(fault_percent) ? actions.fail(action) : actions.release(action);
  } else {
    return false;
  }
  return true;
}

/// Takes every step that there is, while the clock goes from timer to timer.
template <class Step>
void run_for(testkit::Stage& stage, caf::timespan duration, Step take_step) {
  for (const auto end = stage.now() + duration;; stage.advance_to(*stage.next_timer())) {
    while (take_step())
      continue;
    if (stage.next_timer().value_or(Time::max()) > end)
      return;
  }
}

} // namespace roomhost::simulation
