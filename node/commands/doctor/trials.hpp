#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/messages/status.hpp>
#include <roomhost/node/commands/doctor/finding.hpp>

// A start stops at its first failure, so each part of a room is tried in a room of its own.

namespace roomhost::doctor {

struct Trial {
  std::string subject;
  RoomSettings settings;
};

/// One for each server, or for the resolver with the servers that it gives.
std::vector<Trial> server_trials(const RoomSettings& settings);
Trial agent_trial(const RoomSettings& settings);
/// The parts together, if that can fail where each alone does not. There is at most one.
std::vector<Trial> joint_trials(const RoomSettings& settings);

/// Sign-ins are kept under a room's id, so such a trial needs the workspace's own room.
bool may_use_sign_ins(const Trial& trial);

/// What a trial's start shows. `whole` is the room that it is a part of.
std::vector<Finding> judge(const Trial& trial, const Result<RoomStatus>& started,
                           const RoomSettings& whole);

} // namespace roomhost::doctor
