#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/guard/descendants.hpp>

#include <span>

namespace roomhost::guard {

/// The bytes that Linux cannot simply drop, each counted once: the processes' anonymous and shared
/// pages, in memory or in swap, their page tables and open memfds, and the files in the tmpfs
/// mounts that `folders` are on.
std::size_t tree_memory(std::span<const Descendant> processes, std::span<const Descriptor> folders);

} // namespace roomhost::guard
