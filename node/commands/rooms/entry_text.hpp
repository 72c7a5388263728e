#pragma once

#include <roomhost/messages/journal.hpp>

namespace roomhost {

/// An entry of the journal for a person to read, with its line break. It is safe on a terminal, and
/// its further lines are indented, so that no text can pass for another entry.
std::string entry_text(const JournalEntry& entry);

} // namespace roomhost
