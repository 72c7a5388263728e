#pragma once

#include <sys/types.h>

namespace roomhost {

/// Raises this process's limit of open files to the hard limit. Call it before any thread starts.
void raise_open_files_limit();

/// Gives a child the limit from before that. Programs that use `select`, or close every possible
/// descriptor, break or crawl under a high one.
void restore_open_files_limit(pid_t child);

} // namespace roomhost
