#include <roomhost/node/cluster/tenures.hpp>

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

Tenures::Pin Tenures::pin(const RoomId& room, bool work) {
  const auto found = tenures_.find(room);
  if (found == tenures_.end() || found->second->phase != Phase::held)
    return nullptr;
  const auto tenure = found->second;
  ++tenure->pins;
  ++tenure->uses;
  if (work) {
    tenure->worked = true;
    tenure->last_work = Clock::now();
  }
  return {tenure.get(), [this, room, tenure, running = std::weak_ptr{running_}](const void*) {
            if (--tenure->pins == 0 && !running.expired() && Clock::now() >= tenure->next_look)
              defer(loop_, [this, room, running] {
                if (!running.expired())
                  look(room);
              });
          }};
}

void Tenures::linger(const RoomId& room) {
  tenures_.at(room)->next_look = Clock::now() + between_looks;
}

bool Tenures::being_given_up(const RoomId& room) const {
  const auto found = tenures_.find(room);
  return found != tenures_.end() && found->second->phase > Phase::held;
}

bool Tenures::at_work(const RoomId& room) const {
  const auto found = tenures_.find(room);
  return found != tenures_.end() && found->second->phase == Phase::held && found->second->worked;
}

std::vector<RoomId> Tenures::at_work_between(const RoomId& first, const RoomId& last) const {
  std::vector<RoomId> rooms;
  for (auto at = tenures_.lower_bound(first); at != tenures_.end() && at->first <= last; ++at)
    if (at_work(at->first))
      rooms.push_back(at->first);
  return rooms;
}

void Tenures::take(const RoomId& room, Handler<void> done) {
  const auto [place, first] = tenures_.try_emplace(room, std::make_shared<Tenure>());
  const auto tenure = place->second;
  tenure->takers.push_back(std::move(done));
  if (!first)
    return;
  sweep_soon();
  session_.own(room, [this, room, tenure](const Result<bool>& owned) {
    if (owned && *owned) {
      tenure->phase = Phase::held;
      // Its events must count on from now, past those of its last owner.
      node_.rooms.forget(room);
    } else {
      erase(room);
    }
    for (const auto& taker : std::exchange(tenure->takers, {}))
      taker(owned ? Result<void>{} : owned.error());
  });
}

// -- Giving up ------------------------------------------------------------------------------------

void Tenures::review(const RoomId& room) {
  if (const auto found = tenures_.find(room); found != tenures_.end()) {
    found->second->next_look = {};
    look(room);
  }
}

bool Tenures::has_changes(const RoomId& room) const {
  return order_.busy(room) || node_.turns.any_unfinished(room);
}

bool Tenures::wanted(const RoomId& room, const Tenure& tenure) const {
  return has_changes(room) || node_.turns.any_unstored(room) ||
         (!handing_over_ && (tenure.pins > 0 || node_.mcp.has_sessions(room)));
}

void Tenures::look(const RoomId& room) {
  const auto found = tenures_.find(room);
  if (found == tenures_.end() || found->second->looking)
    return;
  const auto tenure = found->second;
  if (tenure->phase == Phase::lost)
    return clear_out(room, tenure);
  if (tenure->phase != Phase::held || wanted(room, *tenure) ||
      (!handing_over_ && Clock::now() < tenure->next_look))
    return;
  if (!tenure->worked)
    return give_up(room, tenure);
  tenure->looking = true;
  tenure->next_look = Clock::now() + between_looks;
  node_.host.status(room, [this, room, tenure, uses = tenure->uses,
                           running = std::weak_ptr{running_}](const Result<RoomStatus>& status) {
    tenure->looking = false;
    if (running.expired() || tenure->phase != Phase::held ||
        (status && status->state != RoomState::idle))
      return;
    if (uses != tenure->uses || wanted(room, *tenure))
      tenure->next_look = {};
    else if (handing_over_ || !status || !status->last_error ||
             Clock::now() >= tenure->last_work + failure_memory)
      give_up(room, tenure);
  });
}

/// An idle room may still be erasing its conversation, which a retirement waits for.
void Tenures::give_up(const RoomId& room, const TenurePtr& tenure) {
  tenure->phase = Phase::leaving;
  tenure->looking = true;
  const auto retired = [this, room, tenure,
                        running = std::weak_ptr{running_}](const Result<void>& closed) {
    tenure->looking = false;
    if (running.expired() || tenure->phase != Phase::leaving)
      return;
    if (!closed && closed.error().code == Errc::close_failed) {
      tenure->phase = Phase::held;
      return;
    }
    node_.rooms.forget(room);
    // What the MCP endpoint keeps for a credential must not meet the room again after a move.
    if (tenure->pins == 0)
      node_.rooms.revoke_grants(room);
    tenure->looking = true;
    session_.disown(room, [this, room] { erase(room); });
  };
  node_.host.retire(room, RetireMode::now, retired);
}

/// Work that waited tries to start the room again, and fails for want of a lease. None may be left
/// by the time that there is a new one.
void Tenures::clear_out(const RoomId& room, const TenurePtr& tenure) {
  tenure->looking = true;
  const std::weak_ptr running{running_};
  const auto inspected = [=, this](const Result<RoomStatus>& status) {
    tenure->looking = false;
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

void Tenures::erase(const RoomId& room) {
  tenures_.erase(room);
  if (tenures_.empty() && gone_ && running_)
    std::exchange(gone_, nullptr)();
}

void Tenures::hand_over() {
  handing_over_ = true;
  sweep();
}

void Tenures::abandon(std::function<void()> gone) {
  if (tenures_.empty())
    return gone();
  gone_ = std::move(gone);
  for (const auto& entry : tenures_) {
    if (entry.second->phase != Phase::taking)
      entry.second->phase = Phase::lost;
    node_.rooms.revoke_grants(entry.first);
  }
  sweep();
}

void Tenures::stop() {
  running_ = nullptr;
  sweep_.cancel();
}

void Tenures::sweep() {
  // Looking erases nothing at once.
  for (const auto& entry : tenures_)
    look(entry.first);
  sweep_.cancel();
  sweep_soon();
}

void Tenures::sweep_soon() {
  if (!sweep_.pending() && !tenures_.empty() && running_)
    sweep_.set(handing_over_ || gone_ ? between_hurried_sweeps : between_sweeps,
               [this] { sweep(); });
}

} // namespace roomhost::cluster
