#include <roomhost/transport/cores.hpp>

#include <algorithm>
#include <fstream>
#include <thread>

#include <sched.h>

namespace roomhost {

std::size_t usable_cores(const std::filesystem::path& membership,
                         const std::filesystem::path& cgroups) {
  cpu_set_t allowed;
  std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                          : std::thread::hardware_concurrency();
  std::ifstream groups{membership};
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/"))
      continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      // With no quota the first word is "max".
      std::ifstream limit{cgroups / group / "cpu.max"};
      if (std::size_t quota = 0, period = 0; limit >> quota >> period && period > 0)
        cores = std::min(cores, quota / period);
      if (!group.has_relative_path())
        break;
    }
  }
  return std::max<std::size_t>(cores, 1);
}

} // namespace roomhost
