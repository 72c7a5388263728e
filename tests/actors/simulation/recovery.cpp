#include "recovery.hpp"

#include <roomhost/messages/functions.hpp>

#include <fmt/core.h>

namespace roomhost::simulation {
namespace {

const RoomId the_room{"r"};
constexpr std::size_t most_recovery_steps = 20'000;

} // namespace

RecoverySimulation::RecoverySimulation(std::uint64_t seed, bool traced)
    : Dice{seed / steps_per_story}, traced_{traced}, crash_step_{seed % steps_per_story},
      fault_percent_{std::array{0U, 0U, 3U, 10U}[below(4)]}, turns_(1 + below(3)) {
  settings_.servers = {stdio_server("s")};
  const bool speaks_acp = chance(35);
  settings_.agent = speaks_acp ? fake_acp_agent() : fake_agent();
  settings_.agent->recovery = Recovery::resume;
  settings_.agent->approval_rules = {{"s/delete", speaks_acp ? "Bash" : "bash"}};
  settings_.limits.question_timeout = std::chrono::seconds{30};
  settings_.limits.journal_value_bytes = chance(50) ? 64 : 1000;
  settings_.tool_names_in_activity = chance(70);
  constexpr std::array tools{"pay", "pay", "delete", "get", "bash"};
  for (std::size_t turn = 0; turn < turns_.size(); ++turn)
    for (auto count = below(4); count > 0; --count)
      calls_.push_back({turn, any_of(tools)});
  start_host();
}

void RecoverySimulation::start_host() {
  auto next = std::make_unique<Rig>(0, traced_);
  ledger_ = &next->world().use_journal(ledger_ != nullptr ? ledger_->rooms() : FakeLedger::Rooms{});
  // A recovered turn is one more way into a start.
  if (crash_step_ % 2 == 1)
    next->world().use_tracer();
  if (rig_) {
    if (chance(80))
      next->world().conversations() = rig_->world().conversations();
    for (auto& turn : turns_)
      if (turn.cancel != nullptr && turn.cancel->outcome() == "ok" && !turn.cancelled_at)
        turn.cancelled_at = stored().last;
    earlier_traces_ = trace() + "-- a new host --\n";
    next->stage().advance_to(rig_->stage().now());
  }
  rig_ = std::move(next);
  rig_->world().offer("s") = {.tools = {"pay", "delete", "get"}, .idempotent = {"get"}};
  run_ = {};
  calls_counted_.clear();
  follow_ = shutdown_ = nullptr;
  for (auto& turn : turns_) {
    turn.request = nullptr;
    turn.cancel = nullptr;
  }
  client_ = &rig_->add_client();
  client_->send(msg::Put{the_room, {"/work/r", std::make_shared<const RoomSettings>(settings_)}});
  client_->send(msg::Recover{the_room});
}

void RecoverySimulation::run() {
  for (; !all_ended(); ++steps_) {
    if (steps_ > most_recovery_steps)
      throw Failure{"J6: an accepted turn never ends"};
    faulty_ = steps_ < 3 * steps_per_story;
    if (steps_ == crash_step_ || (shutdown_ != nullptr && shutdown_->answered()) ||
        (faulty_ && steps_ > crash_step_ && below(400) == 0))
      start_host();
    else if (chance(12) || !take_step())
      someone_acts();
    rig_->stage().drain(client_->id());
    check();
  }
  check_at_end();
}

bool RecoverySimulation::all_ended() const {
  const auto accepted = [](const Turn& turn) { return static_cast<bool>(turn.id); };
  return std::all_of(turns_.begin(), turns_.end(), accepted) && stored().open.empty() &&
         followed_.size() == stored().entries.size();
}

/// One actor takes one message, or the world ends one action. Says whether there was any.
bool RecoverySimulation::take_step() {
  auto& stage = rig_->stage();
  auto& actions = rig_->actions();
  std::vector<std::size_t> possible;
  for (std::size_t i = 0; i < actions.waiting().size(); ++i)
    if (actions.waiting()[i].name != "agent: finish")
      possible.push_back(i);
  if (stage.ready() > 0 && (possible.empty() || chance(75))) {
    stage.step(below(stage.ready()));
    return true;
  }
  if (possible.empty())
    return false;
  const auto action = any_of(possible);
  const auto& name = actions.waiting()[action].name;
  const bool of_store = name == "append" || name.ends_with(" journal") || name.ends_with(" turn");
  if (faulty_ && (of_store || name == "agent: take result") && chance(fault_percent_)) {
    store_has_failed_ = store_has_failed_ || of_store;
    actions.fail(action);
  } else {
    actions.release(action);
  }
  return true;
}

void RecoverySimulation::someone_acts() {
  auto& stage = rig_->stage();
  if (follow_ == nullptr || follow_->answered()) {
    follow_ = &client_->send(msg::FollowJournal{.room = the_room, .after = {followed_.size()}});
    items_checked_ = 0;
  }
  // A client that has had no number tries again, and one that has had it does nothing more.
  const auto unaccepted =
      std::find_if(turns_.begin(), turns_.end(), [](const Turn& turn) { return !turn.id; });
  if (unaccepted != turns_.end() &&
      (unaccepted->request == nullptr || unaccepted->request->answered())) {
    const auto name = std::to_string(unaccepted - turns_.begin());
    unaccepted->request =
        &client_->send(msg::Turn{.room = the_room, .prompt = {name}, .idempotency_key = name});
    return;
  }
  auto& turn = any_of(turns_);
  const auto act = faulty_ ? below(300) : 300;
  if (act < 1 && turn.id && turn.cancel == nullptr) {
    turn.cancel_asked = true;
    turn.cancel = &client_->send(msg::CancelTurn{the_room, {}, turn.id});
  } else if (act < 3 && shutdown_ == nullptr) {
    shutdown_ = &client_->send(msg::Shutdown{});
  } else if (act < 4) {
    client_->send(msg::Retire{.room = the_room, .suspends = true});
    client_->send(msg::Recover{the_room});
  } else if (act < 7 && run_.agent != nullptr) {
    run_.agent->die();
  } else if (act < 17 && turn.id) {
    client_->send(msg::Steer{the_room, {}, turn.id, std::to_string(turn.id.value)});
  } else if (act < 27) {
    client_->slow_observer = true;
  } else if (chance(25)) {
    client_->catch_up();
    answer_approvals();
  } else if (!agent_acts() && stage.ready() == 0 && !take_step() && stage.next_timer()) {
    stage.advance_to(
        std::min(*stage.next_timer(), stage.now() + std::chrono::seconds{chance(3) ? 30 : 1}));
  }
}

void RecoverySimulation::answer_approvals() {
  std::set<std::int64_t> open;
  for (const auto& entry : followed_) {
    if (entry.type == EntryType::question_opened)
      open.insert(entry.json["id"].integer().value());
    else if (entry.type == EntryType::question_closed)
      open.erase(entry.json["id"].integer().value());
  }
  if (!open.empty() && chance(40))
    client_->send(msg::AnswerQuestion{
        the_room, {}, {static_cast<std::uint64_t>(any_of(open))}, chance(75) ? "Approve" : "Deny"});
}

/// Says whether it did anything.
bool RecoverySimulation::agent_acts() {
  const auto& handles = rig_->world().handles();
  const auto newest = std::find_if(handles.rbegin(), handles.rend(),
                                   [](const auto& handle) { return handle->name() == "agent"; });
  if (newest == handles.rend())
    return false;
  auto& agent = static_cast<ScriptedAgent&>(**newest);
  auto* omp = dynamic_cast<FakeAgent*>(&agent);
  if (run_.agent != &agent)
    run_ = {&agent};
  if (!agent.alive() || !agent.running())
    return false;
  if (std::exchange(run_.prompts, agent.prompts().size()) != agent.prompts().size()) {
    if (const auto& prompt = agent.prompts().back(); !prompt.starts_with("[Resumed]"))
      conversation_ = std::stoul(prompt);
    run_ = {&agent, run_.prompts, agent.results().size(), agent.permits().size()};
  }
  for (; run_.results < agent.results().size(); ++run_.results) {
    const auto& [id, result] = agent.results()[run_.results];
    if (run_.under_way.erase(std::stoul(id)) > 0 &&
        (!result_text(result).starts_with("outcome_unknown") || chance(30)))
      run_.unkept.insert(std::stoul(id));
  }
  for (; run_.permits < agent.permits().size(); ++run_.permits) {
    const auto& [id, permit] = agent.permits()[run_.permits];
    run_.under_way.erase(std::stoul(id));
    run_.unkept.insert(std::stoul(id));
    if (permit["allowed"].is_true()) {
      count_effect(std::stoul(id));
      agent.finish_use(id, text_result("done"));
    }
  }
  if (!run_.under_way.empty())
    return false;
  if (!run_.unkept.empty()) {
    for (const auto call : std::exchange(run_.unkept, {}))
      calls_[call].settled = true;
    if (omp != nullptr)
      omp->keep_results();
    return true;
  }
  for (std::size_t i = 0; i < calls_.size() && run_.under_way.size() < 2; ++i) {
    if (calls_[i].turn != conversation_.value() || calls_[i].settled)
      continue;
    if (run_.under_way.empty()) {
      agent.say("next");
      if (omp != nullptr)
        omp->reply();
    }
    run_.under_way.insert(i);
    // The same arguments, spelt in two ways.
    const auto arguments = chance(50) ? fmt::format(R"({{"call":{},"x":"a"}})", i)
                                      : fmt::format(R"({{"x":"\u0061", "call":{}}})", i);
    if (calls_[i].tool == "bash")
      agent.use(std::to_string(i), omp != nullptr ? "bash" : "Bash", arguments);
    else
      agent.call(std::to_string(i), "mcp__s_" + calls_[i].tool, arguments);
  }
  while (run_.under_way.empty() && rig_->actions().find("agent: finish"))
    rig_->actions().release(*rig_->actions().find("agent: finish"));
  return true;
}

} // namespace roomhost::simulation
