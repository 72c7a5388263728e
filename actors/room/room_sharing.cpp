#include <roomhost/actors/room/room_actor.hpp>

#include <fmt/core.h>

// How a room shares the host's live agents with others: it waits for a slot, and gives way.

namespace roomhost {

/// Each piece of work has its own bound, and the room keeps its place while any is left.
void RoomActor::bound_agent_wait(const AgentSlot& slot) {
  const auto& limits = generation_->settings()->limits;
  const auto error_for = [&](Millis Limits::*bound) {
    return over_limit(Errc::at_capacity,
                      fmt::format("the room waited too long for an agent: maxLiveAgents is {}, "
                                  "and all were in use",
                                  slot.limit()),
                      limits, bound);
  };
  std::optional<Error> failure;
  auto next = Time::max();
  const Expiry expiry = [&](Time came, bool carried) -> std::optional<Error> {
    // A turn that is here through a restart, or by giving way, is not given up as soon.
    const auto bound = carried && limits.turn_timeout > limits.agent_wait_timeout
                           ? &Limits::turn_timeout
                           : &Limits::agent_wait_timeout;
    const Time end = std::max(came, *room_.agent_wanted_since) + limits.*bound;
    if (end <= now())
      return failure = error_for(bound);
    next = std::min(next, end);
    return std::nullopt;
  };
  waiting_work_.expire(expiry);
  turns_.expire(expiry);
  if (wanted())
    state_timer_.start(next - now(), [] {});
  else
    close(failure);
}

bool RoomActor::may_begin_turn() {
  auto* slot = generation_->agent_slot();
  return slot == nullptr || slot->take_turn();
}

AgentUse RoomActor::agent_use() const {
  if (state_ == State::closing)
    return AgentUse::closing;
  if (state_ == State::starting || state_ == State::stuck || turns_.active())
    return AgentUse::busy;
  if (state_ == State::draining)
    return generation_->agent_busy() ? AgentUse::busy : AgentUse::draining;
  if (turns_.any_queued())
    return AgentUse::between_turns;
  if (generation_->agent_busy())
    return AgentUse::busy;
  return serving() ? AgentUse::serving : AgentUse::quiet;
}

void RoomActor::on(msg::GiveWay& request) {
  if (state_ != State::live || request.start != starts_ || agent_use() == AgentUse::busy)
    return;
  turns_.carry_queued();
  retire(RetireMode::drain);
  giving_way_ = true;
}

/// A run that the agent began by itself would end at the next prompt, so it holds up no turn.
bool RoomActor::has_given_way() const {
  return !serving() && (!generation_->agent_busy() || turns_.any_queued());
}

} // namespace roomhost
