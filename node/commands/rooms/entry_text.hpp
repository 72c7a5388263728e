#pragma once

#include <roomhost/messages/journal.hpp>

namespace roomhost {

/// An entry of the journal for a person to read, with its line break. It is safe on a terminal, and
/// its further lines are indented, so that no text can pass for another entry.
std::string entry_text(const JournalEntry& entry);

/// A line for each of a diff's `files`, with no break after the last.
std::string files_text(JsonView files);

} // namespace roomhost
