#pragma once

#include "dice.hpp"

#include <roomhost/testkit/rig.hpp>

namespace roomhost::simulation {

using namespace testkit;

/// One seed of W3: a room that is prompted, rewound, forked, read and written, through
/// retirements, resets, failing disks, crashes and one host after another.
class RewindSimulation : Dice {
public:
  RewindSimulation(std::uint64_t seed, bool traced);

  /// Throws `Failure`.
  void run();

  std::size_t steps() const { return steps_; }
  std::string trace() { return earlier_traces_ + rig_->stage().trace(); }

private:
  void start_host();
  void put();
  void someone_acts();
  template <class M>
  Replies<typename M::Reply>& send(M request);
  bool take_step();
  void settle();

  void check_step();
  void check_journal();
  FakeCheckpoints::Room& kept();

  bool traced_;
  unsigned fault_percent_;
  bool faulty_ = true;
  /// After one, the journal and the undos no longer begin together.
  bool ever_erased_ = false;
  std::size_t steps_ = 0;
  std::size_t forks_ = 0;
  std::string earlier_traces_;

  std::unique_ptr<Rig> rig_;
  const FakeLedger* ledger_ = nullptr;
  FakeCheckpoints* checkpoints_ = nullptr;
  Client* client_ = nullptr;
  /// Of the requests to this host.
  std::vector<std::function<std::string_view()>> outcomes_;
  std::vector<Replies<WorkspaceHold>*> holds_;
  /// A room's next actor does not know of the holds that a dead one gave.
  bool crashed_ = false;
};

} // namespace roomhost::simulation
