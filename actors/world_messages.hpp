#pragma once

#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/transport/checkpoints.hpp>
#include <roomhost/transport/ledger.hpp>
#include <roomhost/transport/world.hpp>

// How what the world has done comes back to the actor that asked.

namespace roomhost::msg {

/// Counts the channels that one actor has opened.
using ChannelId = Serial<struct ChannelTag>;

struct Received {
  ChannelId channel;
  std::vector<Incoming> batch;
};

struct ResourceClosed {
  Result<void> result;
};

struct ResolverAnswered {
  Result<ResolvedServers> answer;
};

struct Cloned {
  Result<void> result;
};

/// Counts the checkpoints that one turn has asked for.
using RecordingId = Serial<struct RecordingTag>;

struct Recorded {
  RecordingId recording;
  Result<TurnFiles> result;
};

/// The next step of a rewind, a diff or a fork, with what the world has answered.
struct CheckpointStep {
  std::function<void()> run;
};

struct TurnSaved {
  Result<void> result;
};

struct Claimed {
  Result<std::shared_ptr<Claim>> claim;
};

struct ClaimReleased {};

struct ClaimLost {
  StartId start;
  Error error;
};

struct OverlayWritten {
  Result<void> result;
};

struct OverlayErased {
  Result<void> result;
};

struct ConversationErased {
  Result<void> result;
};

struct ConversationsRead {
  Result<Conversations> result;
};

struct ConversationsSaved {
  Result<void> result;
};

/// From the tool endpoint.
struct ToolMessages {
  std::vector<Incoming> batch;
};

struct LastErrorSaved {
  Result<void> result;
};

struct UsageRead {
  Result<Usage> result;
};

struct UsageSaved {
  UsageId id;
  Result<void> result;
};

struct ModelReported {
  model_request::Report report;
};

struct NetworkDenied {
  StartId start;
  std::string detail;
};

struct TreeMeasured {
  StartId start;
  TreeUse use;
};

struct DiskMeasured {
  StartId start;
  Result<DiskUse> use;
};

struct RoomDeleted {
  Result<void> result;
};

} // namespace roomhost::msg
