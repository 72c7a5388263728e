#include <roomhost/node/cluster/room_ownership.hpp>

#include <roomhost/node/api/mcp_endpoint.hpp>

namespace roomhost::cluster {
namespace {

/// Only the owner knows how long a failed room's next start must wait.
constexpr std::chrono::minutes failure_memory{5};
/// An event says when a room becomes idle. This is in case that event is missed.
constexpr std::chrono::seconds between_looks{30};
constexpr Millis between_sweeps{1000};
constexpr Millis between_hurried_sweeps{50};

} // namespace

RoomOwnership::Pin RoomOwnership::pin(const RoomId& room, bool work) {
  const auto found = owned_.find(room);
  if (found == owned_.end() || found->second->phase != Phase::held)
    return nullptr;
  const auto owned_room = found->second;
  ++owned_room->pins;
  ++owned_room->uses;
  if (work) {
    owned_room->worked = true;
    owned_room->last_work = Clock::now();
  }
  return {
      owned_room.get(), [this, room, owned_room, running = std::weak_ptr{running_}](const void*) {
        if (--owned_room->pins == 0 && !running.expired() && Clock::now() >= owned_room->next_look)
          defer(loop_, [this, room, running] {
            if (!running.expired())
              look(room);
          });
      }};
}

void RoomOwnership::linger(const RoomId& room) {
  owned_.at(room)->next_look = Clock::now() + between_looks;
}

bool RoomOwnership::being_given_up(const RoomId& room) const {
  const auto found = owned_.find(room);
  return found != owned_.end() && found->second->phase > Phase::held;
}

bool RoomOwnership::at_work(const RoomId& room) const {
  const auto found = owned_.find(room);
  return found != owned_.end() && found->second->phase == Phase::held && found->second->worked;
}

std::vector<RoomId> RoomOwnership::at_work_between(const RoomId& first, const RoomId& last) const {
  std::vector<RoomId> rooms;
  for (auto at = owned_.lower_bound(first); at != owned_.end() && at->first <= last; ++at)
    if (at_work(at->first))
      rooms.push_back(at->first);
  return rooms;
}

void RoomOwnership::take(const RoomId& room, Handler<void> done) {
  const auto [place, first] = owned_.try_emplace(room, std::make_shared<OwnedRoom>());
  const auto owned_room = place->second;
  owned_room->takers.push_back(std::move(done));
  if (!first)
    return;
  sweep_soon();
  session_.own(room, [this, room, owned_room](const Result<bool>& owned) {
    if (owned && *owned) {
      owned_room->phase = Phase::held;
      // Its events must count on from now, past those of its last owner.
      node_.rooms.forget(room);
    } else {
      erase(room);
    }
    for (const auto& taker : std::exchange(owned_room->takers, {}))
      taker(owned ? Result<void>{} : owned.error());
  });
}

// -- Giving up ------------------------------------------------------------------------------------

void RoomOwnership::review(const RoomId& room) {
  if (const auto found = owned_.find(room); found != owned_.end()) {
    found->second->next_look = {};
    look(room);
  }
}

bool RoomOwnership::has_changes(const RoomId& room) const {
  return changes_.busy(room) || node_.turns.any_unfinished(room);
}

bool RoomOwnership::wanted(const RoomId& room, const OwnedRoom& owned_room) const {
  return has_changes(room) || node_.turns.any_unstored(room) ||
         (!handing_over_ && (owned_room.pins > 0 || node_.mcp.has_sessions(room)));
}

void RoomOwnership::look(const RoomId& room) {
  const auto found = owned_.find(room);
  if (found == owned_.end() || found->second->looking)
    return;
  const auto owned_room = found->second;
  if (owned_room->phase == Phase::lost)
    return clear_out(room, owned_room);
  if (owned_room->phase != Phase::held || wanted(room, *owned_room) ||
      (!handing_over_ && Clock::now() < owned_room->next_look))
    return;
  if (!owned_room->worked)
    return give_up(room, owned_room);
  owned_room->looking = true;
  owned_room->next_look = Clock::now() + between_looks;
  node_.host.status(room, [this, room, owned_room, uses = owned_room->uses,
                           running = std::weak_ptr{running_}](const Result<RoomStatus>& status) {
    owned_room->looking = false;
    if (running.expired() || owned_room->phase != Phase::held ||
        (status && status->state != RoomState::idle))
      return;
    if (uses != owned_room->uses || wanted(room, *owned_room))
      owned_room->next_look = {};
    else if (handing_over_ || !status || !status->last_error ||
             Clock::now() >= owned_room->last_work + failure_memory)
      give_up(room, owned_room);
  });
}

/// An idle room may still be erasing its conversation, which a retirement waits for.
void RoomOwnership::give_up(const RoomId& room, const OwnedRoomPtr& owned_room) {
  owned_room->phase = Phase::leaving;
  owned_room->looking = true;
  const auto retired = [this, room, owned_room,
                        running = std::weak_ptr{running_}](const Result<void>& closed) {
    owned_room->looking = false;
    if (running.expired() || owned_room->phase != Phase::leaving)
      return;
    if (!closed && closed.error().code == Errc::close_failed) {
      owned_room->phase = Phase::held;
      return;
    }
    node_.rooms.forget(room);
    // What the MCP endpoint keeps for a credential must not meet the room again after a move.
    if (owned_room->pins == 0)
      node_.rooms.revoke_grants(room);
    owned_room->looking = true;
    session_.disown(room, [this, room] { erase(room); });
  };
  node_.host.retire(room, RetireMode::now, retired);
}

/// Work that waited tries to start the room again, and fails for want of a lease. None may be left
/// by the time that there is a new one.
void RoomOwnership::clear_out(const RoomId& room, const OwnedRoomPtr& owned_room) {
  owned_room->looking = true;
  const std::weak_ptr running{running_};
  const auto inspected = [=, this](const Result<RoomStatus>& status) {
    owned_room->looking = false;
    if (running.expired() || has_changes(room) || (status && status->state != RoomState::idle))
      return;
    node_.rooms.forget(room);
    erase(room);
  };
  node_.host.retire(room, RetireMode::now, [=, this](const Result<void>&) {
    if (!running.expired())
      node_.host.status(room, inspected);
  });
}

void RoomOwnership::erase(const RoomId& room) {
  owned_.erase(room);
  if (owned_.empty() && gone_ && running_)
    std::exchange(gone_, nullptr)();
}

void RoomOwnership::hand_over() {
  handing_over_ = true;
  sweep();
}

void RoomOwnership::abandon(std::function<void()> gone) {
  if (owned_.empty())
    return gone();
  gone_ = std::move(gone);
  for (const auto& entry : owned_) {
    if (entry.second->phase != Phase::taking)
      entry.second->phase = Phase::lost;
    node_.rooms.revoke_grants(entry.first);
  }
  sweep();
}

void RoomOwnership::stop() {
  running_ = nullptr;
  sweep_.cancel();
}

void RoomOwnership::sweep() {
  // Looking erases nothing at once.
  for (const auto& entry : owned_)
    look(entry.first);
  sweep_.cancel();
  sweep_soon();
}

void RoomOwnership::sweep_soon() {
  if (!sweep_.pending() && !owned_.empty() && running_)
    sweep_.set(handing_over_ || gone_ ? between_hurried_sweeps : between_sweeps,
               [this] { sweep(); });
}

} // namespace roomhost::cluster
