#pragma once

namespace roomhost::guard {

/// Obeys the control socket, and returns when no process is left below this one.
void watch();

} // namespace roomhost::guard
