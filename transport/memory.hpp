#pragma once

#include <cstdint>
#include <filesystem>

namespace roomhost {

/// How many bytes this process and its children can use: the machine's memory, or less if its
/// cgroup (version 1 or 2) or one above it has a limit, as in a container. Swap does not count.
std::uint64_t usable_memory(const std::filesystem::path& membership = "/proc/self/cgroup",
                            const std::filesystem::path& cgroups = "/sys/fs/cgroup");

/// How many agents of that size fit, with a reserve for the node and the system. At least one.
std::size_t agents_that_fit(std::uint64_t memory_bytes, std::uint64_t agent_bytes);

} // namespace roomhost
