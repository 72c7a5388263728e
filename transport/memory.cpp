#include <roomhost/transport/memory.hpp>

#include <roomhost/messages/limits.hpp>

#include <algorithm>
#include <fstream>
#include <limits>

#include <unistd.h>

namespace roomhost {
namespace {

constexpr auto no_memory_limit = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t least_memory_reserve = 512 * mib;

/// Past `memory.high` the kernel kills nothing, but slows everything. Either file may say "max".
std::uint64_t unified_memory_limit(const std::filesystem::path& group) {
  auto least = no_memory_limit;
  for (const auto* name : {"memory.max", "memory.high"})
    if (std::uint64_t bytes = 0; std::ifstream{group / name} >> bytes)
      least = std::min(least, bytes);
  return least;
}

/// The kernel's own figure includes the groups above, also those that a container cannot see.
std::uint64_t legacy_memory_limit(const std::filesystem::path& group) {
  auto least = no_memory_limit;
  if (std::uint64_t bytes = 0; std::ifstream{group / "memory.limit_in_bytes"} >> bytes)
    least = bytes;
  std::ifstream figures{group / "memory.stat"};
  std::string name;
  for (std::uint64_t bytes = 0; figures >> name >> bytes;)
    if (name == "hierarchical_memory_limit")
      least = std::min(least, bytes);
  return least;
}

} // namespace

std::uint64_t usable_memory(const std::filesystem::path& membership,
                            const std::filesystem::path& cgroups) {
  auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  std::ifstream groups{membership};
  // Each line is "ID:CONTROLLERS:/PATH", with no controllers for version 2.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",memory,") == std::string::npos)
      continue;
    // In a container the path may not exist, and the root is then the container's own group.
    for (auto group = std::filesystem::path{path}.relative_path();; group = group.parent_path()) {
      memory = std::min(memory, unified ? unified_memory_limit(cgroups / group)
                                        : legacy_memory_limit(cgroups / "memory" / group));
      if (group.empty())
        break;
    }
  }
  return memory;
}

std::size_t agents_that_fit(std::uint64_t memory_bytes, std::uint64_t agent_bytes) {
  const auto reserve = std::min(memory_bytes, std::max(memory_bytes / 8, least_memory_reserve));
  return std::max<std::size_t>((memory_bytes - reserve) / agent_bytes, 1);
}

} // namespace roomhost
