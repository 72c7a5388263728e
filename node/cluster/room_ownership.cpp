#include <roomhost/node/cluster/room_ownership.hpp>

#include <roomhost/node/api/mcp_endpoint.hpp>

namespace roomhost::cluster {
namespace {

/// Only the owner knows how long a failed room's next start must wait.
constexpr std::chrono::minutes failure_memory{5};
constexpr std::chrono::seconds linger_time{30};
/// Nothing says when a time runs out, or a room's last MCP session or change ends.
constexpr Millis between_sweeps{1000};
constexpr Millis between_hurried_sweeps{50};

bool has_turns(const RoomStatus& status) {
  return status.active_turn || !status.queued_turns.empty();
}

} // namespace

RoomOwnership::Pin RoomOwnership::pin(const RoomId& room, bool work) {
  const auto found = owned_.find(room);
  if (found == owned_.end() || found->second->phase != Phase::held)
    return nullptr;
  const auto owned_room = found->second;
  ++owned_room->pins;
  if (work) {
    owned_room->worked = true;
    owned_room->last_work = Clock::now();
  }
  return {owned_room.get(),
          [this, room, owned_room, running = std::weak_ptr{running_}](const void*) {
            if (--owned_room->pins == 0 && !owned_room->busy && !running.expired())
              review_soon(room);
          }};
}

void RoomOwnership::linger(const RoomId& room) {
  owned_.at(room)->lingers_until = Clock::now() + linger_time;
}

bool RoomOwnership::being_given_up(const RoomId& room) const {
  const auto found = owned_.find(room);
  return found != owned_.end() && found->second->phase > Phase::held;
}

bool RoomOwnership::at_work(const RoomStatus& status) const {
  const auto found = owned_.find(status.id);
  return found != owned_.end() && found->second->phase == Phase::held &&
         (found->second->worked || has_turns(status));
}

std::vector<RoomId> RoomOwnership::at_work_between(const RoomId& first, const RoomId& last) const {
  std::vector<RoomId> rooms;
  for (auto at = owned_.lower_bound(first); at != owned_.end() && at->first <= last; ++at)
    if (at->second->phase == Phase::held && at->second->worked)
      rooms.push_back(at->first);
  return rooms;
}

void RoomOwnership::take(const RoomId& room, Handler<void> done) {
  const auto [entry, first] = owned_.try_emplace(room, std::make_shared<OwnedRoom>());
  const auto owned_room = entry->second;
  owned_room->takers.push_back(std::move(done));
  if (!first)
    return;
  sweep_soon();
  session_.own(room, [this, room, owned_room](const Result<bool>& owned) {
    if (owned && *owned) {
      owned_room->phase = Phase::held;
      // Its events must count on from now, past those of its last owner.
      node_.rooms.forget(room);
      recover(room, owned_room);
    } else {
      erase(room);
    }
    for (const auto& taker : std::exchange(owned_room->takers, {}))
      taker(owned ? Result<void>{} : owned.error());
  });
}

void RoomOwnership::take_pinned(const RoomId& room, Handler<Pin> done) {
  const auto answer = [this, room, done = std::move(done)](const Result<void>& taken) {
    if (auto held = pin(room, false))
      done(std::move(held));
    else
      done(taken ? Error{Errc::unavailable,
                         "another request is making or deleting a room with that id", true}
                 : taken.error());
  };
  const auto found = owned_.find(room);
  found == owned_.end() || found->second->phase == Phase::taking ? take(room, answer) : answer({});
}

/// After a failure the sweep tries again, or gives the room up for any node to adopt.
void RoomOwnership::recover(const RoomId& room, const OwnedRoomPtr& owned_room) {
  owned_room->recovery = Recovery::done;
  if (node_.turns.journal() == nullptr || !node_.rooms.find(room) || handing_over_)
    return;
  owned_room->recovery = Recovery::under_way;
  const auto running = std::weak_ptr{running_};
  const auto conclude = [this, room, owned_room, running](const Result<RoomStatus>& status) {
    owned_room->recovery = Recovery::done;
    if (status && has_turns(*status)) {
      owned_room->worked = true;
      owned_room->last_work = Clock::now();
    }
    if (!running.expired())
      review_soon(room);
  };
  node_.rooms.recover(room,
                      [this, room, owned_room, running, conclude](const Result<void>& recovered) {
                        if (recovered && !running.expired())
                          node_.host.status(room, conclude);
                        else
                          owned_room->recovery = Recovery::due;
                      });
}

// -- Giving up ------------------------------------------------------------------------------------

void RoomOwnership::on_busy(const RoomId& room) {
  if (const auto found = owned_.find(room); found != owned_.end())
    found->second->busy = true;
}

void RoomOwnership::on_idle(const RoomId& room, bool has_error) {
  if (const auto found = owned_.find(room); found != owned_.end()) {
    found->second->busy = false;
    found->second->has_error = has_error;
    found->second->lingers_until = {};
    review(room);
  }
}

bool RoomOwnership::wanted(const RoomId& room, const OwnedRoom& owned_room) const {
  if (owned_room.busy || owned_room.recovery == Recovery::under_way || changes_.busy(room) ||
      node_.turns.any_unstored(room))
    return true;
  const auto now = Clock::now();
  return !handing_over_ &&
         (owned_room.pins > 0 || node_.mcp.has_sessions(room) || now < owned_room.lingers_until ||
          (owned_room.has_error && now < owned_room.last_work + failure_memory));
}

void RoomOwnership::review_soon(const RoomId& room) {
  defer(loop_, [this, room, running = std::weak_ptr{running_}] {
    if (!running.expired())
      review(room);
  });
}

void RoomOwnership::review(const RoomId& room) {
  const auto found = owned_.find(room);
  if (found == owned_.end() || found->second->awaiting_answer || !running_)
    return;
  const auto owned_room = found->second;
  if (owned_room->phase >= Phase::lost)
    clear_out(room, owned_room);
  else if (owned_room->phase == Phase::held && !wanted(room, *owned_room))
    give_up(room, owned_room);
}

/// The suspension comes after any work that was on its way to the room, and after its erasing. A
/// plain retirement would cancel turns that the next owner can finish.
void RoomOwnership::give_up(const RoomId& room, const OwnedRoomPtr& owned_room) {
  owned_room->phase = Phase::leaving;
  owned_room->awaiting_answer = true;
  const auto retired = [this, room, owned_room,
                        running = std::weak_ptr{running_}](const Result<void>&) {
    owned_room->awaiting_answer = false;
    if (running.expired() || owned_room->phase != Phase::leaving)
      return;
    if (wanted(room, *owned_room)) {
      owned_room->phase = Phase::held;
      return recover(room, owned_room);
    }
    node_.rooms.forget(room);
    // What the MCP endpoint keeps for a credential must not meet the room again after a move.
    if (owned_room->pins == 0)
      node_.rooms.revoke_grants(room);
    owned_room->awaiting_answer = true;
    session_.disown(room, [this, room] { erase(room); });
  };
  node_.host.suspend(room, retired);
}

/// Work that waited tries to start the room again, and fails for want of a lease. None may be left
/// by the time that there is a new one.
void RoomOwnership::clear_out(const RoomId& room, const OwnedRoomPtr& owned_room) {
  if (std::exchange(owned_room->phase, Phase::clearing) == Phase::lost) {
    owned_room->awaiting_answer = true;
    node_.host.suspend(room,
                       [owned_room](const Result<void>&) { owned_room->awaiting_answer = false; });
  } else if (!owned_room->busy && !changes_.busy(room)) {
    node_.rooms.forget(room);
    erase(room);
  }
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
    if (entry.second->phase == Phase::held || entry.second->phase == Phase::leaving)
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
  // A review may erase its own room, and no other.
  for (auto next = owned_.begin(); next != owned_.end();)
    review(RoomId{(next++)->first});
  for (const auto& [room, owned_room] : owned_)
    if (owned_room->phase == Phase::held && owned_room->recovery == Recovery::due)
      recover(room, owned_room);
  sweep_.cancel();
  sweep_soon();
}

void RoomOwnership::sweep_soon() {
  if (!sweep_.pending() && !owned_.empty() && running_)
    sweep_.set(handing_over_ || gone_ ? between_hurried_sweeps : between_sweeps,
               [this] { sweep(); });
}

} // namespace roomhost::cluster
