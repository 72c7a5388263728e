#pragma once

#include "dice.hpp"

#include <roomhost/testkit/rig.hpp>

namespace roomhost::simulation {

using namespace testkit;

/// One seed of S1 to S4: a room whose agent asks its model whenever it likes, under budgets that
/// are raised now and then, through cancels, retirements, resets and one host after another.
class SpendingSimulation : Dice {
public:
  SpendingSimulation(std::uint64_t seed, bool traced);

  /// Throws `Failure`.
  void run();

  std::size_t steps() const { return steps_; }
  std::string trace() { return earlier_traces_ + rig_->stage().trace(); }

private:
  /// What the messages to one relay's actor show.
  struct RelayView {
    FakeRelay* fake = nullptr;
    /// Of the requests that were passed on. Each is unset until the actor knows its cost.
    std::map<ModelRequestId, std::optional<std::uint64_t>> tokens;
    caf::actor_id turn = 0;
    bool turn_stopped = false;
    /// The first request of that turn.
    ModelRequestId turn_begins;
  };

  void start_host();
  void someone_acts();
  bool take_step();
  void settle();

  void on_open(FakeHandle& handle);
  void on_deliver(const Flow& flow);
  void on_pass(RelayView& relay, ModelRequestId id);
  void check_at_rest();
  void require(bool holds, const char* breach);
  static std::uint64_t tokens_of(const RelayView& relay, ModelRequestId from = {});
  std::uint64_t room_tokens() const;
  std::uint64_t stored_tokens() const;

  bool traced_;
  unsigned fault_percent_;
  RoomSettings settings_;
  /// By earlier hosts, as far as they stored it.
  std::uint64_t tokens_before_ = 0;
  std::map<caf::actor_id, RelayView> relays_;
  const char* breach_ = nullptr;
  bool faulty_ = true;
  std::size_t steps_ = 0;
  std::string earlier_traces_;

  std::unique_ptr<Rig> rig_;
  const FakeLedger* ledger_ = nullptr;
  Client* client_ = nullptr;
};

} // namespace roomhost::simulation
