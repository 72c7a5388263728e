#include "rewinding.hpp"
#include "journal_faults.hpp"
#include "stepping.hpp"

#include <fmt/core.h>

namespace roomhost::simulation {
namespace {

const RoomId rewinder{"r"};

} // namespace

RewindSimulation::RewindSimulation(std::uint64_t seed, bool traced)
    : Dice{seed}, traced_{traced}, fault_percent_{std::array{0U, 3U, 10U}[below(3)]} {
  start_host();
}

FakeCheckpoints::Room& RewindSimulation::kept() {
  return checkpoints_->rooms()[rewinder];
}

// -- What happens ---------------------------------------------------------------------------------

void RewindSimulation::start_host() {
  auto next = std::make_unique<Rig>(0, traced_);
  ledger_ = &next->world().use_journal(rig_ ? ledger_->rooms() : FakeLedger::Rooms{});
  checkpoints_ =
      &next->world().use_checkpoints(rig_ ? checkpoints_->rooms() : FakeCheckpoints::Rooms{});
  if (rig_)
    earlier_traces_ = trace() + "-- a new host --\n";
  rig_ = std::move(next);
  outcomes_.clear();
  holds_.clear();
  crashed_ = false;
  client_ = &rig_->add_client();
  put();
  send(msg::Recover{rewinder});
}

void RewindSimulation::put() {
  RoomSettings settings{.agent = fake_agent(), .checkpoints = true};
  settings.agent->recovery = chance(50) ? Recovery::resume : Recovery::fail;
  client_->send(
      msg::Put{rewinder, {"/work/r", std::make_shared<const RoomSettings>(settings)}, {steps_}});
}

template <class M>
Replies<typename M::Reply>& RewindSimulation::send(M request) {
  auto& replies = client_->send(std::move(request));
  outcomes_.emplace_back([&replies] { return replies.outcome(); });
  if (chance(5))
    client_->leave(replies);
  return replies;
}

void RewindSimulation::run() {
  for (auto acts = 5 + below(15); acts > 0; --acts) {
    someone_acts();
    for (auto steps = below(chance(50) ? 80 : 12); steps > 0 && take_step();)
      --steps;
  }
  faulty_ = false;
  settle();
  for (const auto& outcome : outcomes_)
    insist(outcome() != "waiting" && outcome() != "answered twice",
           "W3: a request did not get one answer");
  put();
  client_->send(msg::Recover{rewinder});
  settle();
  auto& last = client_->send(msg::Turn{.room = rewinder, .prompt = {"last"}});
  settle();
  insist(last.outcome() == "ok" && last.value().status == TurnStatus::completed,
         "W3: the room does not go on");
  insist(!kept().unfinished && kept().ends.contains(last.value().turn),
         "W3: a rewind is unfinished, or a turn unrecorded");
  client_->send(msg::Retire{rewinder});
  settle();
  auto left = rig_->world().leftovers();
  std::erase(left, "overlay"); // One that could not be deleted is swept by the next start.
  insist(left.empty(), "L8: something outlives a rewind");
  check_journal();
}

void RewindSimulation::someone_acts() {
  auto& stage = rig_->stage();
  const auto act = below(100);
  if (act < 20) {
    send(msg::Turn{.room = rewinder, .prompt = {"edit"}});
  } else if (act < 48) {
    send(msg::Rewind{
        rewinder, {}, chance(20) ? RewindRequest{.undo = "undo_1"} : RewindRequest{{below(2)}}});
  } else if (act < 54) {
    send(msg::ReadDiff{rewinder});
  } else if (act < 59) {
    send(msg::Fork{rewinder, {}, {{fmt::format("fork{}", ++forks_)}, "/work/fork"}});
  } else if (act < 68) {
    holds_.push_back(&send(msg::HoldWorkspace{rewinder}));
  } else if (act < 73) {
    chance(50) ? send(msg::Start{rewinder}) : send(msg::CancelTurn{rewinder});
  } else if (act < 82) {
    const bool resets = chance(20);
    ever_erased_ = ever_erased_ || resets;
    send(msg::Retire{.room = rewinder,
                     .mode = chance(50) ? RetireMode::drain : RetireMode::now,
                     .erase_conversation = resets,
                     .suspends = !resets && chance(40)});
  } else if (act < 84) {
    ever_erased_ = true;
    send(msg::Remove{rewinder});
    put();
  } else if (act < 87) {
    put();
  } else if (act < 93) {
    start_host();
  } else if (act < 96 && fault_percent_ > 0) {
    crashed_ = true;
    stage.crash(stage.newest(std::array{"room", "turn", "journal"}[below(3)]));
  } else {
    stage.advance_to(stage.now() + Millis{below(7000)});
  }
}

bool RewindSimulation::take_step() {
  for (auto* hold : holds_)
    if (hold->outcome() == "ok" && (!faulty_ || chance(10)))
      hold->answers.front()->hold = nullptr;
  const auto lingering = [](const std::string& action) {
    return action == "agent: finish" ? 70U : 0U;
  };
  if (!take_random_step(*rig_, *this, faulty_ ? fault_percent_ : 0, faulty_ ? +lingering : nullptr))
    return false;
  insist(++steps_ < 100'000, "it never comes to rest");
  rig_->stage().drain(client_->id());
  check_step();
  return true;
}

void RewindSimulation::settle() {
  run_for(rig_->stage(), std::chrono::minutes{2}, [this] { return take_step(); });
}

// -- What must hold -------------------------------------------------------------------------------

void RewindSimulation::check_step() {
  auto& world = rig_->world();
  const bool open =
      std::ranges::any_of(world.handles(), [](const auto& handle) { return !handle->closed(); });
  if (open)
    kept().files = std::to_string(steps_);
  const bool changing = rig_->actions().find("begin rewind") || rig_->actions().find("restore");
  insist(!changing || !world.claims().empty(), "W3: a rewind does not hold the claim");
  const bool halfway = changing || (kept().unfinished && !kept().unfinished->workspace.empty());
  insist(!halfway || !open, "W3: an agent runs while a rewind is unfinished");
  insist(!halfway || crashed_ ||
             std::ranges::none_of(
                 holds_, [](auto* hold) { return hold->outcome() == "ok" && hold->value().hold; }),
         "W3: the workspace is held while a rewind is unfinished");
}

void RewindSimulation::check_journal() {
  const auto& room = ledger_->rooms().at(rewinder);
  if (const auto fault = fault_of_journal(room); !fault.empty())
    throw Failure{fault};
  std::multiset<std::string> noted;
  for (const auto& entry : room.entries)
    if (entry.type == EntryType::rewound)
      noted.insert(entry.json["undo"].string());
  for (const auto& [undo, files] : kept().undos)
    insist(ever_erased_ || noted.count(undo) == 1, "W3: a rewind is not in the journal once");
}

} // namespace roomhost::simulation
