#pragma once

#include "actors/real/fault_server.hpp"

namespace roomhost::test {

/// A real host whose rooms run real OMP against the scripted model. OMP's way to any other address
/// is a proxy that refuses, and the test fails if it was tried.
class OmpHost : public RealHost {
public:
  explicit OmpHost(const Environment& env = {});
  ~OmpHost();

  /// Settings with an agent and these servers.
  RoomSettings settings(std::vector<ServerSpec> servers = {}) const;

  /// The text of a turn that must complete.
  std::string say(const RoomId& room, std::string prompt);

  /// What a shell command prints when the agent runs it.
  std::string shell(const RoomId& room, const std::string& command);

  Json last_model_request() const;

  /// What is in the room's folder under the state folder.
  std::vector<std::filesystem::path> state_files(const RoomId& room) const;

  /// The tools named in activity so far, each once for as long as it lasted.
  std::vector<std::string> tools_in_activity() const;

private:
  Peer model_;
  Peer proxy_;
};

} // namespace roomhost::test
