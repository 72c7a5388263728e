#include <roomhost/node/commands/doctor/sandbox_cure.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <fstream>

namespace roomhost::doctor {
namespace {

constexpr const char* container_cure =
    "this container forbids it: start it with `--security-opt seccomp=unconfined --security-opt "
    "apparmor=unconfined --security-opt systempaths=unconfined` (Podman: `--security-opt "
    "unmask=ALL`); it needs no --privileged";

constexpr const char* seccomp_cure =
    "a seccomp filter is in force: let it allow namespaces and mounts (a container's profile, or a "
    "unit's RestrictNamespaces and SystemCallFilter)";

constexpr const char* apparmor_cure =
    "AppArmor keeps user namespaces from bwrap: run `echo 'abi <abi/4.0>, profile bwrap "
    "/usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo "
    "apparmor_parser -r /etc/apparmor.d/bwrap`";

bool has_line(const std::filesystem::path& file, std::string_view wanted) {
  std::ifstream lines{file};
  for (std::string line; std::getline(lines, line);)
    if (line == wanted)
      return true;
  return false;
}

} // namespace

std::string sandbox_cure(std::string_view complaint, const std::filesystem::path& root) {
  if (glob_matches("*not on PATH*", complaint))
    return "install it, as with `apt install bubblewrap`";
  if (glob_matches("*its guard *", complaint))
    return "put roomhost-guard beside roomhost";

  const auto is_set = [&](std::string name, std::string_view value) {
    replace_all(name, ".", "/");
    return has_line(root / "proc/sys" / name, value);
  };
  std::vector<std::string> cures;
  const auto raise = [&](const std::string& name, int value) {
    if (is_set(name, "0"))
      cures.push_back(
          fmt::format("run `sudo sysctl {}={}`, and keep that in /etc/sysctl.d", name, value));
  };
  raise("kernel.unprivileged_userns_clone", 1);
  for (const auto* kind : {"user", "mnt", "pid", "net", "ipc", "uts"})
    raise(fmt::format("user.max_{}_namespaces", kind), 15'000);

  std::error_code absent;
  const bool in_container = exists(root / ".dockerenv", absent) ||
                            exists(root / "run/.containerenv", absent) ||
                            exists(root / "run/secrets/kubernetes.io", absent);
  if (in_container)
    cures.emplace_back(container_cure);
  else if (has_line(root / "proc/self/status", "Seccomp:\t2"))
    cures.emplace_back(seccomp_cure);
  if (is_set("kernel.apparmor_restrict_unprivileged_userns", "1"))
    cures.push_back(std::string{in_container ? "on its host, " : ""} + apparmor_cure);
  return cures.empty()
             ? "allow unprivileged user namespaces, and a /proc of their own: see docs/sandbox.md"
             : join(cures, "; and ");
}

} // namespace roomhost::doctor
