#pragma once

namespace roomhost {

enum class RetireMode {
  /// Aborts the active turn and fences pending calls.
  now,
  /// Serves them to their end first.
  drain,
};

} // namespace roomhost
