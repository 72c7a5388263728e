#include "spending.hpp"
#include "journal_faults.hpp"
#include "stepping.hpp"

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/actors/world_messages.hpp>
#include <roomhost/messages/protocol/children.hpp>

#include <fmt/core.h>

namespace roomhost::simulation {
namespace {

const RoomId spender{"r"};

} // namespace

SpendingSimulation::SpendingSimulation(std::uint64_t seed, bool traced)
    : Dice{seed}, traced_{traced}, fault_percent_{std::array{0U, 3U, 10U}[below(3)]} {
  settings_.agent = relayed_agent();
  settings_.agent->recovery = chance(50) ? Recovery::resume : Recovery::fail;
  settings_.budget = {.turn_tokens = 50 + below(600), .room_tokens = 50 + below(1500)};
  start_host();
}

// -- What happens ---------------------------------------------------------------------------------

void SpendingSimulation::start_host() {
  auto next = std::make_unique<Rig>(0, traced_);
  ledger_ = &next->world().use_journal(ledger_ != nullptr ? ledger_->rooms() : FakeLedger::Rooms{});
  next->world().keep_usage();
  Generation last;
  if (rig_) {
    earlier_traces_ = trace() + "-- a new host --\n";
    next->stage().advance_to(rig_->stage().now());
    // As a store's numbers do, these never go back.
    last = {steps_};
  }
  // What the old host's actors do as they are taken down does not count.
  for (const auto& [actor, relay] : relays_)
    relay.fake->on_pass = nullptr;
  rig_ = std::move(next);
  relays_.clear();
  tokens_before_ = stored_tokens();
  rig_->stage().on_deliver = [this](const Flow& flow) { on_deliver(flow); };
  rig_->world().on_act = [this](const FakeWorld::Act& act) {
    if (act.handle != nullptr)
      on_open(*act.handle);
  };
  client_ = &rig_->add_client();
  client_->send(msg::Put{.room = spender,
                         .spec = {"/work/r", std::make_shared<const RoomSettings>(settings_)},
                         .last = last});
  client_->send(msg::Recover{spender});
}

void SpendingSimulation::run() {
  for (auto acts = 10 + below(40); acts > 0; --acts) {
    someone_acts();
    for (auto steps = below(chance(50) ? 40 : 6); steps > 0 && take_step();)
      --steps;
  }
  faulty_ = false;
  settle();
  client_->send(msg::Retire{spender});
  settle();
  require(stored_tokens() == room_tokens(), "S3: the ledger's usage is not what was used");
  auto left = rig_->world().leftovers();
  std::erase(left, "overlay"); // One that could not be deleted is swept by the next start.
  require(left.empty(), "S1: something outlives its generation");
  check_at_rest();
  for (const auto& [id, room] : ledger_->rooms())
    if (const auto fault = fault_of_journal(room); !fault.empty())
      throw Failure{fault};
}

void SpendingSimulation::someone_acts() {
  auto& stage = rig_->stage();
  auto* relay = relays_.empty() ? nullptr : relays_.rbegin()->second.fake;
  const auto act = below(100);
  if (act < 45 && relay != nullptr && !relay->asked_to_close()) {
    for (auto count = chance(15) ? 12 : 1; count > 0; --count)
      relay->ask();
  } else if (act < 70) {
    client_->send(msg::Turn{.room = spender, .prompt = {"spend"}});
  } else if (act < 77) {
    client_->send(msg::CancelTurn{spender});
  } else if (act < 83) {
    client_->send(
        msg::Retire{spender, {}, chance(50) ? RetireMode::drain : RetireMode::now, chance(40)});
  } else if (act < 89) {
    *(chance(50) ? settings_.budget.turn_tokens : settings_.budget.room_tokens) += below(500);
    client_->send(msg::Put{spender, {"/work/r", std::make_shared<const RoomSettings>(settings_)}});
  } else if (act < 92) {
    ++steps_;
    start_host();
  } else if (act < 95 && fault_percent_ > 0) {
    stage.crash(stage.newest(std::array{"relay", "turn", "agent"}[below(3)]));
  } else {
    stage.advance_to(stage.now() + Millis{below(1500)});
  }
}

bool SpendingSimulation::take_step() {
  const auto lingering = [](const std::string& action) {
    return action == "agent: finish" ? 95U : action == "provider: reply" ? 50U : 0U;
  };
  if (!take_random_step(*rig_, *this, faulty_ ? fault_percent_ : 0, faulty_ ? +lingering : nullptr))
    return false;
  if (++steps_ > 100'000)
    throw Failure{"it never comes to rest"};
  rig_->stage().drain(client_->id());
  check_at_rest();
  return true;
}

void SpendingSimulation::settle() {
  run_for(rig_->stage(), std::chrono::minutes{1}, [this] { return take_step(); });
}

// -- What must hold -------------------------------------------------------------------------------

void SpendingSimulation::require(bool holds, const char* breach) {
  if (!holds && breach_ == nullptr)
    breach_ = breach;
}

void SpendingSimulation::on_open(FakeHandle& handle) {
  if (auto* fake = dynamic_cast<FakeRelay*>(&handle)) {
    auto& relay = relays_[rig_->stage().running()];
    relay.fake = fake;
    fake->on_pass = [this, &relay](ModelRequestId id) { on_pass(relay, id); };
  } else if (const auto* agent = dynamic_cast<const FakeAgent*>(&handle)) {
    const auto given = encode_process(agent->process());
    const auto own = fmt::format("stand-in-r-{}{}", agent->owner().generation.value, '\0');
    require(given.find("real-key") == std::string::npos && given.find(own) != std::string::npos,
            "S1: an agent has another key than its generation's stand-in");
  }
}

void SpendingSimulation::on_deliver(const Flow& flow) {
  const auto found = relays_.find(flow.receiver());
  if (!flow.has_message() || found == relays_.end())
    return;
  auto& relay = found->second;
  const auto learn = [&](ModelRequestId id, const Usage& usage) {
    if (const auto passed = relay.tokens.find(id); passed != relay.tokens.end() && !passed->second)
      passed->second = usage.tokens();
  };
  const bool stops = flow.as<msg::StopRequests>() != nullptr && flow.sender() == relay.turn;
  const bool meters = flow.as<msg::MeterTurn>() != nullptr;
  if (stops || (meters && relay.turn != 0) || flow.as<msg::Close>() != nullptr ||
      flow.as<msg::Throw>() != nullptr)
    for (const auto& [id, tokens] : relay.tokens)
      learn(id, FakeRelay::usual_estimate);
  relay.turn_stopped = stops || (relay.turn_stopped && !meters);
  if (meters) {
    relay.turn = flow.sender();
    relay.turn_begins = {relay.tokens.empty() ? 0 : relay.tokens.rbegin()->first.value + 1};
  } else if (const auto* reported = flow.as<msg::ModelReported>()) {
    if (const auto* counted = std::get_if<model_request::Counted>(&reported->report))
      learn(counted->id, counted->usage);
    else if (const auto* ended = std::get_if<model_request::Ended>(&reported->report))
      learn(ended->id, ended->usage.value_or(Usage{}));
  }
}

void SpendingSimulation::on_pass(RelayView& relay, ModelRequestId id) {
  require(!relay.turn_stopped, "S2: a request was relayed for a turn that was stopped");
  require(room_tokens() < settings_.budget.room_tokens, "S4: a room's budget did not hold");
  require(tokens_of(relay, relay.turn_begins) < settings_.budget.turn_tokens,
          "S4: a turn's budget did not hold");
  require(relay.fake->count(FakeRelay::Stage::passed) <= 8,
          "S4: over eight requests are under way");
  relay.tokens[id];
}

void SpendingSimulation::check_at_rest() {
  if (rig_->stage().ready() == 0)
    for (const auto& [actor, relay] : relays_)
      require(relay.fake->count(FakeRelay::Stage::passed) == 0 ||
                  (!relay.turn_stopped && !relay.fake->asked_to_close()),
              "S2: a request outlives a cancel or a retirement");
  if (breach_ != nullptr)
    throw Failure{breach_};
}

std::uint64_t SpendingSimulation::tokens_of(const RelayView& relay, ModelRequestId from) {
  std::uint64_t sum = 0;
  for (auto each = relay.tokens.lower_bound(from); each != relay.tokens.end(); ++each)
    sum += each->second.value_or(0);
  return sum;
}

std::uint64_t SpendingSimulation::room_tokens() const {
  auto sum = tokens_before_;
  for (const auto& [actor, relay] : relays_)
    sum += tokens_of(relay);
  return sum;
}

std::uint64_t SpendingSimulation::stored_tokens() const {
  return ledger_->rooms().empty() ? 0 : ledger_->rooms().at(spender).total().tokens();
}

} // namespace roomhost::simulation
