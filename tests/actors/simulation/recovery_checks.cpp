#include "journal_faults.hpp"
#include "recovery.hpp"
#include "stepping.hpp"

namespace roomhost::simulation {
namespace {

/// The stored approvals of one call.
struct Approvals {
  unsigned asked = 0;
  unsigned given = 0;
  /// Of those that warned that the call may have run.
  unsigned given_again = 0;
};

Approvals approvals_of(const FakeLedger::Room& room, std::size_t call) {
  Approvals found;
  std::map<std::int64_t, bool> warns;
  for (const auto& entry : room.entries) {
    const auto id = entry.json["id"].integer().value_or(0);
    if (entry.type == EntryType::question_opened &&
        entry.json["tool"]["arguments"]["call"].integer() == call) {
      warns[id] = entry.json["title"].string().ends_with("may already have run.");
      found.asked += warns[id] ? 0 : 1;
    } else if (entry.type == EntryType::question_closed && warns.contains(id) &&
               entry.json["value"].equals("Approve")) {
      ++found.given;
      found.given_again += warns[id] ? 1 : 0;
    }
  }
  return found;
}

} // namespace

const FakeLedger::Room& RecoverySimulation::stored() const {
  static const FakeLedger::Room unwritten;
  return ledger_->rooms().empty() ? unwritten : ledger_->rooms().begin()->second;
}

void RecoverySimulation::check() {
  for (; follow_ != nullptr && items_checked_ < follow_->items.size(); ++items_checked_) {
    const auto* entry = std::get_if<JournalEntry>(&follow_->items[items_checked_]);
    if (entry == nullptr)
      continue;
    insist(entry->seq.value == followed_.size() + 1,
           "J1: a follower missed an entry, or got it twice");
    insist(entry->seq <= stored().last &&
               stored().entries[followed_.size()].json.text() == entry->json.text(),
           "J1: a follower got an entry that is not stored");
    followed_.push_back(*entry);
  }
  for (auto& turn : turns_) {
    if (turn.request != nullptr && !turn.request->acceptances.empty())
      turn.id = turn.request->acceptances.front().turn;
  }
  for (const auto& handle : rig_->world().handles())
    if (const auto* server = dynamic_cast<const FakeServer*>(handle.get()))
      for (auto& counted = calls_counted_[server]; counted < server->calls().size(); ++counted)
        count_effect(server->calls()[counted].arguments["call"].integer().value());
}

/// At the moment that the call runs.
void RecoverySimulation::count_effect(std::size_t call) {
  const auto& tool = calls_.at(call).tool;
  const auto effects = ++calls_[call].effects;
  const auto approvals = approvals_of(stored(), call);
  const auto& entries = stored().entries;
  insist(!settings_.tool_names_in_activity ||
             std::any_of(entries.begin(), entries.end(),
                         [&](const auto& entry) {
                           return entry.type == EntryType::tool_started &&
                                  entry.json["arguments"]["call"].integer() == call;
                         }),
         "J3: a call ran before it was recorded");
  insist((tool != "delete" && tool != "bash") || effects <= approvals.given,
         "J5: a call ran with no approval of its own");
  insist(tool == "get" || tool == "bash" || effects <= 1 + approvals.given_again,
         "J7: a call ran twice, and nobody had approved that");
}

void RecoverySimulation::check_at_end() const {
  const auto& room = stored();
  if (const auto fault = fault_of_journal(room); !fault.empty())
    throw Failure{fault};
  insist(room.turns.size() == turns_.size(), "J6: a retry became a turn of its own");
  TurnId running;
  std::map<TurnId, unsigned> resumes;
  for (const auto& entry : room.entries) {
    if (entry.type == EntryType::turn_started)
      insist(std::exchange(running, entry.turn) < entry.turn, "J6: turns ran out of order");
    const auto& cancelled_at = turns_.at(entry.turn.value - 1).cancelled_at;
    if (entry.type == EntryType::turn_resumed)
      insist(entry.turn == running && !(cancelled_at && entry.seq > *cancelled_at),
             "J6: a turn resumed that should not have");
    resumes[entry.turn] += entry.type == EntryType::turn_resumed ? 1 : 0;
    if (entry.type == EntryType::turn_steered)
      insist(entry.json["prompt"].equals(std::to_string(entry.turn.value)),
             "J4: a steer reached another turn");
    if (entry.type == EntryType::question_closed && entry.json["outcome"].equals("cancelled"))
      insist(turns_.at(entry.turn.value - 1).cancel_asked || store_has_failed_,
             "J8: an approval did not outlive a break");
  }
  for (const auto& turn : turns_) {
    const auto& outcome = room.turns.at(turn.id.value - 1).outcome;
    const auto cause = outcome["error"]["detail"].string();
    // While appends fail, a kill can take the last resume's entry and leave the saved outcome.
    const auto resumed = resumes[turn.id] + (store_has_failed_ ? 1 : 0);
    insist(outcome["status"].equals("completed") || turn.cancel_asked ||
               (store_has_failed_ && outcome["error"]["code"].equals("storage_failed")) ||
               (resumed >= 3 && cause.starts_with("the turn was resumed")),
           "J6: an accepted turn was lost");
  }
  for (std::size_t call = 0; call < calls_.size(); ++call) {
    const auto completed = room.turns.at(calls_[call].turn).outcome["status"].equals("completed");
    insist(!completed || calls_[call].settled,
           "J6: a turn was completed that the agent had not finished");
    insist(calls_[call].tool != "delete" || approvals_of(room, call).asked <= 1 ||
               store_has_failed_,
           "J8: a call was asked about twice");
  }
}

} // namespace roomhost::simulation
