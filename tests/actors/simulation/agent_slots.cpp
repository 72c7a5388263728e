#include "invariants.hpp"

// How the live agents are shared, as the fake world and the messages about slots show it.

namespace roomhost::simulation {

void Invariants::on_agent_slot_message(const Flow& flow) {
  if (const auto* need = flow.as<msg::NeedAgentSlot>()) {
    agent_slots_[{flow.sender(), need->start}] = {++agent_slot_requests_, need->since};
  } else if (const auto* leave = flow.as<msg::LeaveAgentSlot>()) {
    agent_slots_.erase({leave->room.id(), leave->start});
  } else if (const auto* changed = flow.as<msg::AgentUseChanged>()) {
    agent_slots_.at({flow.sender(), changed->start}).use = changed->use;
  } else if (const auto* granted = flow.as<msg::AgentSlotGranted>()) {
    const auto slot = agent_slots_.find({flow.receiver(), granted->start});
    if (slot != agent_slots_.end() && !slot->second.use)
      slot->second.use = AgentUse::busy;
  }
}

void Invariants::check_live_agents() {
  const auto& handles = rig_.world().handles();
  const std::size_t alive = std::count_if(handles.begin(), handles.end(), [](const auto& handle) {
    return !handle->closed() && dynamic_cast<const ScriptedAgent*>(handle.get()) != nullptr;
  });
  require(alive <= max_agents_, "Q2", "too many agents are alive");
}

/// Only while no message is on its way.
void Invariants::check_agent_waiters() {
  std::map<std::optional<AgentUse>, std::size_t> rooms;
  for (const auto& [key, slot] : agent_slots_) {
    ++rooms[slot.use];
    for (const auto& [other_key, other] : agent_slots_)
      require(slot.use || !other.use || other.request < slot.request || other.since < slot.since,
              "Q3", "a room was given an agent before one that had waited longer");
  }
  require(rooms[AgentUse::between_turns] == 0, "Q3", "a turn neither began nor gave way");
  const auto waiting = rooms[std::nullopt];
  require(waiting == 0 || agent_slots_.size() - waiting == max_agents_, "Q3",
          "a room waits although an agent may start");
  require(waiting <= rooms[AgentUse::closing] || rooms[AgentUse::quiet] == 0, "Q2",
          "a room waits while a quiet one keeps its agent");
  require(waiting <= rooms[AgentUse::closing] + rooms[AgentUse::draining] ||
              rooms[AgentUse::serving] == 0,
          "Q3", "a room waits while another only serves calls");
}

} // namespace roomhost::simulation
