#pragma once

#include <initializer_list>

namespace roomhost::guard {

/// Whether `/proc` lists children, and numbers processes as this one does.
bool can_see_descendants();

/// Sends the signals to every process below this one. One that is born meanwhile may be missed.
void signal_descendants(std::initializer_list<int> signals);

} // namespace roomhost::guard
