#include "journal_faults.hpp"

#include <set>

namespace roomhost::simulation {

std::string fault_of_journal(const testkit::FakeLedger::Room& room) {
  // After a reset, what was opened before it may be closed.
  const bool whole = room.entries.size() == room.last.value;
  std::set<std::string> opened;
  std::set<std::string> closed;
  std::map<TurnId, std::int64_t> tokens;
  for (const auto& entry : room.entries) {
    const auto type = name_of(entry.type);
    const auto what = std::string{type.substr(0, type.find('.'))} + ' ' +
                      std::to_string(entry.turn.value) + ' ' + std::string{entry.json["id"].text()};
    const bool opens = type == "turn.queued" || type == "tool.started" || type == "question.opened";
    if (opens && !opened.insert(what).second)
      return "J2: this was opened twice: " + what;
    if ((type.ends_with(".ended") || type.ends_with(".closed")) &&
        (!closed.insert(what).second || (whole && !opened.contains(what))))
      return "J2: this was closed while it was not open: " + what;
    if ((type == "turn.started" || type == "turn.resumed") && closed.contains(what))
      return "J6: a turn ran after its end";
    if (type == "usage")
      tokens[entry.turn] += entry.json["usage"]["input"].integer().value();
    if (type != "turn.ended")
      continue;
    const auto& outcome = room.turns.at(entry.turn.value - 1).outcome;
    if (outcome["status"].text() != entry.json["status"].text())
      return "J2: a turn's outcome is not the one in its journal";
    // An outcome may be saved before the last entries, which a crash then loses.
    if (whole && entry.json["usage"]["input"].integer() < tokens[entry.turn])
      return "J2: a turn has lost some of its usage";
  }
  for (const auto& what : opened)
    if (!closed.contains(what))
      return "J2: this was never closed: " + what;
  return room.open.empty() ? "" : "J2: the ledger still has an open turn";
}

} // namespace roomhost::simulation
