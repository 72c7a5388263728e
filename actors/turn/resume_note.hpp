#pragma once

#include <roomhost/actors/journal/progress.hpp>

namespace roomhost {

/// The prompt that has a new agent go on with a turn. It says what became of each call under way.
std::string resume_note(const std::vector<CallRecord>& calls);

} // namespace roomhost
