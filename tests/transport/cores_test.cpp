#include <roomhost/transport/cores.hpp>

#include "support/files.hpp"

#include <catch2/catch.hpp>

using namespace roomhost;
using namespace roomhost::test;

TEST_CASE("a CPU quota on the cgroup or above it limits the cores", "[Q1]") {
  const TempDir cgroups;
  const auto membership = cgroups.write("cgroup", "1:name=other:/\n0::/pod/app\n");
  const auto allowed = usable_cores(cgroups / "absent", cgroups.path());
  cgroups.write("pod/app/cpu.max", "max 100000\n");
  CHECK(usable_cores(membership, cgroups.path()) == allowed);
  cgroups.write("pod/cpu.max", "100000000 100000\n");
  CHECK(usable_cores(membership, cgroups.path()) == allowed);
  cgroups.write(GENERATE("cpu.max", "pod/cpu.max", "pod/app/cpu.max"), "50000 100000\n");
  CHECK(usable_cores(membership, cgroups.path()) == 1);
}
