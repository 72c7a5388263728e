#pragma once

namespace roomhost::serve {

/// Starts the allocator's thread, which gives free memory back to the system and otherwise sleeps.
/// It does not survive a `fork`.
void return_memory_in_background();

} // namespace roomhost::serve
