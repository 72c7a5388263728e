#pragma once

#include <initializer_list>
#include <limits>
#include <vector>

#include <sys/types.h>

namespace roomhost::guard {

/// Whether `/proc` lists children, and numbers processes as this one does.
bool can_see_descendants();

struct Descendant {
  pid_t id;
  pid_t parent;
};

/// The processes below this one, each after its parent. It stops looking once it has `enough`.
std::vector<Descendant>
find_descendants(std::size_t enough = std::numeric_limits<std::size_t>::max());

/// Sends the signals to every process below this one. One that is born meanwhile may be missed.
void signal_descendants(std::initializer_list<int> signals);

/// Kills them, however fast they fork. Only one whose parent exits meanwhile may be missed. `child`
/// is one that is not yet reaped, or 0.
void kill_descendants(pid_t child);

} // namespace roomhost::guard
