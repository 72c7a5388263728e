#include <roomhost/node/commands/doctor/sandbox_cure.hpp>

#include "support/files.hpp"

#include <catch2/catch.hpp>

TEST_CASE("the cure for a refused sandbox follows from the machine's settings", "[sandbox]") {
  using Catch::Contains;
  const roomhost::test::TempDir root;
  const auto cure = [&] {
    return roomhost::doctor::sandbox_cure("bwrap: No permissions", root.path());
  };
  root.write("proc/self/status", "Name:\troomhost\nSeccomp:\t0\n");
  root.write("proc/sys/user/max_user_namespaces", "1000\n");
  CHECK_THAT(cure(), Contains("docs/sandbox.md"));

  root.write("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n");
  CHECK_THAT(cure(), Contains("apparmor_parser") && !Contains("seccomp") && !Contains("sysctl"));

  root.write("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n");
  root.write("proc/self/status", "Name:\troomhost\nSeccomp:\t2\n");
  CHECK_THAT(cure(), Contains("RestrictNamespaces") && !Contains("apparmor_parser"));
  root.write(".dockerenv", "");
  CHECK_THAT(cure(), Contains("seccomp=unconfined") && Contains("systempaths=unconfined"));

  root.write("proc/sys/kernel/unprivileged_userns_clone", "0\n");
  CHECK_THAT(cure(), Contains("sysctl kernel.unprivileged_userns_clone=1"));
}
