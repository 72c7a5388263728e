#pragma once

#include <filesystem>

namespace roomhost {

/// How many cores this process can keep busy: those that it may run on, or fewer if its cgroup
/// (version 2) or one above it has a CPU quota, as in a container. At least one.
std::size_t usable_cores(const std::filesystem::path& membership = "/proc/self/cgroup",
                         const std::filesystem::path& cgroups = "/sys/fs/cgroup");

} // namespace roomhost
