#include <roomhost/transport/memory.hpp>

#include "support/files.hpp"

#include <roomhost/messages/limits.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;
using namespace roomhost::test;

TEST_CASE("a limit on the cgroup or above it limits the memory", "[Q2]") {
  const TempDir cgroups;
  const auto membership =
      cgroups.write("cgroup", "4:cpu,memory:/a:b/c\n1:name=x:/x\n0::/pod/app\n");
  const auto machine = usable_memory(cgroups / "absent", cgroups.path());
  CHECK(machine > 64 * mib);
  cgroups.write("pod/app/memory.max", "max\n");
  cgroups.write("memory/a:b/c/memory.limit_in_bytes", "9223372036854771712\n");
  cgroups.write("memory/x/memory.limit_in_bytes", "4096\n");
  CHECK(usable_memory(membership, cgroups.path()) == machine);

  cgroups.write("pod/app/memory.high", "16384\n");
  SECTION("as a number") {
    cgroups.write(GENERATE("memory.max", "pod/memory.high", "pod/app/memory.max",
                           "memory/memory.limit_in_bytes", "memory/a:b/c/memory.limit_in_bytes"),
                  "8192\n");
  }
  SECTION("on a group that is out of sight") {
    cgroups.write("memory/memory.stat", "cache 0\nhierarchical_memory_limit 8192\ntotal_rss 1\n");
  }
  CHECK(usable_memory(membership, cgroups.path()) == 8192);
}

TEST_CASE("agents fit in what a reserve leaves, and one always does", "[Q2]") {
  CHECK(agents_that_fit(16'384 * mib, 256 * mib) == 56);
  CHECK(agents_that_fit(2048 * mib, 256 * mib) == 6);
  CHECK(agents_that_fit(600 * mib, 256 * mib) == 1);
  CHECK(agents_that_fit(100 * mib, 256 * mib) == 1);
}
