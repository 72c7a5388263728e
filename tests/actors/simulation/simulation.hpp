#pragma once

#include "dice.hpp"
#include "invariants.hpp"

namespace roomhost::simulation {

/// One seed: random work for a few rooms, in random message order, in a world that misbehaves. Then
/// the faults stop, and all must end.
class Simulation : Dice {
public:
  Simulation(std::uint64_t seed, bool traced);

  /// Throws `Failure`.
  void run();

  std::size_t steps() const { return steps_; }
  const std::string& trace() { return rig_.stage().trace(); }

private:
  // -- simulation.cpp: what happens next ----------------------------------------------------------
  bool take_step();
  void checkpoint();
  void settle(caf::timespan duration);
  void crash_an_actor();
  void use_up_every_limit(const RoomId& room);
  void prompt_all_at_once();

  // -- workload.cpp: what clients and peers do ----------------------------------------------------
  void put(const RoomId& room);
  void client_acts();
  void client_calls(Client& client, const RoomId& room);
  void client_prompts(Client& client, const RoomId& room);
  void client_leaves();
  void answer_a_server();
  void answer_a_question(Client& client);
  void peer_acts();
  void server_acts(FakeServer& server);
  void agent_acts(ScriptedAgent& agent);
  std::string arguments();

  /// Each seed has its own mix, so that runs differ in kind.
  unsigned fault_percent_;
  unsigned retire_percent_;
  unsigned crash_percent_;
  std::size_t max_live_;
  std::size_t max_agents_;
  Limits limits_;
  std::vector<RoomId> rooms_;
  std::map<RoomId, RoomSpec> specs_;

  Rig rig_;
  ClientRequests requests_;
  Client& auditor_;
  Replies<void>& all_events_;
  Invariants invariants_;
  std::vector<Client*> clients_;
  /// Null while tracing is off.
  const std::vector<Span>* spans_ = nullptr;
  bool faulty_ = true;
  std::uint64_t nonce_ = 0;
  std::size_t steps_ = 0;
};

} // namespace roomhost::simulation
