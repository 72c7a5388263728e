#pragma once

#include "dice.hpp"

#include <roomhost/testkit/rig.hpp>

namespace roomhost::simulation {

using namespace testkit;

/// One seed of J1 to J8: a room that resumes its turns, a model that retries whatever it has no
/// result for, and one host after another. Seeds come in runs of `steps_per_story` that tell the
/// same story, and each has the first host crash one step later than the seed before.
class RecoverySimulation : Dice {
public:
  static constexpr std::uint64_t steps_per_story = 500;

  RecoverySimulation(std::uint64_t seed, bool traced);

  /// Throws `Failure`.
  void run();

  std::size_t steps() const { return steps_; }
  std::string trace() { return earlier_traces_ + rig_->stage().trace(); }

private:
  /// One call that the model wants made. Its place in `calls_` is its argument.
  struct Call {
    std::size_t turn;
    std::string tool;
    /// The conversation has a result that the model is content with.
    bool settled = false;
    unsigned effects = 0;
  };

  /// Its place in `turns_` is its prompt and its key.
  struct Turn {
    TurnId id;
    const Replies<TurnOutcome>* request = nullptr;
    const Replies<void>* cancel = nullptr;
    bool cancel_asked = false;
    /// The journal's last entry when the host that had confirmed the cancel ended.
    std::optional<Seq> cancelled_at;
  };

  /// What the running agent knows, and loses when it dies.
  struct Run {
    ScriptedAgent* agent = nullptr;
    std::size_t prompts = 0;
    std::size_t results = 0;
    std::size_t permits = 0;
    std::set<std::size_t> under_way;
    std::set<std::size_t> unkept;
  };

  // -- recovery.cpp: what happens -----------------------------------------------------------------
  void start_host();
  bool take_step();
  void someone_acts();
  bool agent_acts();
  void answer_approvals();
  bool all_ended() const;

  // -- recovery_checks.cpp ------------------------------------------------------------------------
  const FakeLedger::Room& stored() const;
  void check();
  void count_effect(std::size_t call);
  void check_at_end() const;

  bool traced_;
  std::size_t crash_step_;
  unsigned fault_percent_;
  RoomSettings settings_;
  std::vector<Call> calls_;
  std::vector<Turn> turns_;
  /// The turn that the conversation ends with.
  std::optional<std::size_t> conversation_;
  Run run_;

  std::unique_ptr<Rig> rig_;
  const FakeLedger* ledger_ = nullptr;
  Client* client_ = nullptr;
  const Replies<void>* follow_ = nullptr;
  const Replies<void>* shutdown_ = nullptr;
  std::size_t items_checked_ = 0;
  std::map<const FakeServer*, std::size_t> calls_counted_;
  /// What the one follower has had, over all hosts.
  std::vector<JournalEntry> followed_;

  bool faulty_ = true;
  bool store_has_failed_ = false;
  std::size_t steps_ = 0;
  std::string earlier_traces_;
};

} // namespace roomhost::simulation
