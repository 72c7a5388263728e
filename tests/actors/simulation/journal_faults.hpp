#pragma once

#include <roomhost/testkit/fakes/ledger.hpp>

namespace roomhost::simulation {

/// What is wrong with a room's stored journal, once nothing runs. Empty: nothing is.
std::string fault_of_journal(const testkit::FakeLedger::Room& room);

} // namespace roomhost::simulation
