#include "invariants.hpp"

#include <roomhost/actors/runtime/spawn.hpp>

#include <fmt/core.h>

// What the order of messages shows. A room's own mailbox is the order in which things happen to it.

namespace roomhost::simulation {

void Invariants::on_deliver(const Flow& flow) {
  if (!flow.has_message())
    return;
  if (max_agents_ > 0)
    on_agent_slot_message(flow);
  const auto to = flow.to();
  if (flow.as<msg::Throw>() != nullptr) {
    expect_crash();
    host_crashed_ = host_crashed_ || to == "host";
    // A host that has shut down has no feed left to tell.
    crashes_reported_ += to == "host" && shut_down_ ? 1 : 0;
    crashes_of_children_ += to != "host" && to != "room" && to != "feed" ? 1 : 0;
  } else if (flow.as<msg::RoomDied>() != nullptr) {
    room_died_ = true;
  } else if (flow.as<msg::Shutdown>() != nullptr) {
    shut_down_ = true;
  } else if (const auto* remove = flow.as<msg::Remove>()) {
    rooms_[remove->room].ever_removed = true;
  } else if (const auto* forget = flow.as<msg::Forget>()) {
    rooms_[forget->room].ever_removed = true;
  } else if (to == "room") {
    on_client_message(flow);
    if (const auto* claimed = flow.as<msg::Claimed>()) {
      auto& room = rooms_[room_actors_.at(flow.receiver())];
      room.claiming = false;
      if (claimed->claim)
        room.held = (*claimed->claim)->generation();
      if (std::exchange(room.claim_is_dead, false) && claimed->claim)
        room.retiring = room.dead = room.held;
    } else if (const auto* lost = flow.as<msg::ClaimLost>()) {
      // The fake world's error names the generation, so that a late one retires nothing.
      const auto& id = room_actors_.at(flow.receiver());
      if (rooms_[id].held &&
          lost->error.detail.ends_with(fmt::format(" {}", rooms_[id].held.value)))
        on_retire(id, RetireMode::now);
    } else if (flow.as<msg::TurnInterrupted>() != nullptr) {
      rooms_[room_actors_.at(flow.receiver())].running_turns.erase(flow.sender());
    } else if (flow.as<msg::TurnFinalized>() != nullptr) {
      require(announced_turns_.contains(flow.sender()), "L4",
              "a turn was finalized before its last event was out");
      rooms_[room_actors_.at(flow.receiver())].running_turns.erase(flow.sender());
    }
  } else if (to == "feed") {
    if (flow.as<msg::ReportTurnEnd>() != nullptr)
      require(announced_turns_.insert(flow.sender()).second, "L10", "a turn ended twice");
  } else if (const auto* close = flow.as<msg::Close>()) {
    told_to_close_.insert(flow.receiver());
    require(to == "turn" || close->last ||
                rooms_[room_actors_.at(flow.sender())].running_turns.empty(),
            "L4", "a child was closed before the active turn was finalized");
  } else if (flow.as<msg::BeginTurn>() != nullptr) {
    auto& running = rooms_[room_actors_.at(flow.sender())].running_turns;
    require(running.empty(), "L10", "two turns ran at once");
    running.insert(flow.receiver());
  } else if (const auto* received = flow.as<msg::Received>(); received && to == "agent") {
    on_agent_frames(flow, *received);
  }
}

void Invariants::on_client_message(const Flow& flow) {
  const auto find = [&](Ticket ticket, auto mark) {
    requests_.for_each([&](auto& request) {
      if (request.replies->ticket == ticket && request.client->id() == flow.sender())
        mark(request);
    });
  };
  const auto hear = [&](const auto* message) {
    if (message == nullptr)
      return;
    room_actors_[flow.receiver()] = message->room;
    find(message->ticket, [&](auto& request) {
      request.heard = true;
      request.retiring = rooms_[message->room].retiring;
    });
  };
  if (const auto* retire = flow.as<msg::Retire>()) {
    on_retire(retire->room, retire->mode);
    hear(retire);
  } else if (const auto* leave = flow.as<msg::Leave>()) {
    find(leave->ticket, [](auto& request) { request.left = true; });
  } else if (flow.from() == "client") {
    hear(flow.as<msg::Recover>());
    hear(flow.as<msg::FollowJournal>());
    hear(flow.as<msg::Call>());
    hear(flow.as<msg::Turn>());
    hear(flow.as<msg::Start>());
  }
}

void Invariants::on_retire(const RoomId& id, RetireMode mode) {
  auto& room = rooms_[id];
  room.retiring = std::max(room.retiring, room.held);
  const bool first_blow = room.claiming ? !std::exchange(room.claim_is_dead, true)
                                        : mode == RetireMode::now && room.held > room.dead;
  if (!first_blow)
    return;
  room.dead = std::max(room.dead, room.held);
  room.spawned_before_death = rig_.stage().system().latest_actor_id();
}

void Invariants::on_agent_frames(const Flow& flow, const msg::Received& received) {
  for (const auto& incoming : received.batch) {
    const auto* frame = std::get_if<Json>(&incoming);
    if (frame == nullptr)
      continue;
    if ((*frame)["type"].equals("host_tool_cancel"))
      agent_calls_[{flow.receiver(), (*frame)["targetId"].string()}].open = false;
    if (!(*frame)["type"].equals("host_tool_call"))
      continue;
    auto& call = agent_calls_[{flow.receiver(), (*frame)["id"].string()}];
    if (std::exchange(call.open, true))
      ++call.refusals_due;
    else
      call.nonce = (*frame)["arguments"]["nonce"].integer().value();
  }
}

void Invariants::on_agent_line(const Json& line) {
  const bool final = line["type"].equals("host_tool_result");
  if (!final && !line["type"].equals("host_tool_update"))
    return;
  const auto call = agent_calls_.find({rig_.stage().running(), line["id"].string()});
  require(call != agent_calls_.end(), "T5", "an agent heard of another's call");
  if (call == agent_calls_.end())
    return;
  if (call->second.refusals_due > 0) {
    --call->second.refusals_due;
    return require(line["result"]["isError"].is_true(), "T2", "a repeated id was not refused");
  }
  require(call->second.open, "T3", "an agent heard of a call that was cancelled or answered");
  call->second.open = !final;
  if (const auto nonce = line["result"]["details"]["nonce"].integer())
    require(*nonce == call->second.nonce, "T5", "a result reached a later call with the same id");
}

} // namespace roomhost::simulation
