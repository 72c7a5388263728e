#include <roomhost/transport/sandbox/bubblewrap.hpp>

#include <roomhost/transport/guard/protocol.hpp>
#include <roomhost/transport/sandbox/mounts.hpp>

#include <algorithm>

namespace roomhost {
namespace {

std::vector<std::string> mount_arguments(const Mount& mount) {
  switch (mount.kind) {
  case Mount::Kind::read_only:
    return {"--ro-bind", mount.path, mount.path};
  case Mount::Kind::writable:
    return {"--bind", mount.path, mount.path};
  case Mount::Kind::empty_folder:
    return {"--tmpfs", mount.path};
  case Mount::Kind::unreadable_file:
    return {"--ro-bind", "/dev/null", mount.path};
  case Mount::Kind::processes:
    return {"--proc", mount.path};
  case Mount::Kind::devices:
    return {"--dev", mount.path};
  case Mount::Kind::link:
    return {"--symlink", mount.target, mount.path};
  }
  return {};
}

} // namespace

Result<ProcessSpec> bubblewrap_process(const HostContext& host_context, const ProcessSpec& process,
                                       const LaunchContext& launch_context, bool measured) {
  const auto home = process.env.find("HOME");
  const auto mounts = plan_mounts({
      .spec = *launch_context.sandbox,
      .workspace = launch_context.claim ? launch_context.claim->workspace() : "",
      .home = home == process.env.end() ? "" : home->second,
      .state_dir = host_context.state_dir,
      .guard = host_context.guard,
      .process = process,
  });
  if (!mounts)
    return mounts.error();

  ProcessSpec sandbox{{"bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
                       "--unshare-cgroup-try", "--cap-drop", "ALL", "--new-session",
                       "--die-with-parent"},
                      {},
                      "/"};
  const auto append = [&](const std::vector<std::string>& more) {
    sandbox.argv.insert(sandbox.argv.end(), more.begin(), more.end());
  };
  if (launch_context.sandbox->restricts_network())
    append({"--unshare-net"});
  for (const auto& mount : *mounts)
    append(mount_arguments(mount));
  // Otherwise a write to a folder that is not shared would seem to work, and then be lost.
  if (mounts->front().path != "/")
    append({"--remount-ro", "/"});
  append({"--", host_context.guard, guard::enter_argument});
  for (const auto& mount : *mounts)
    if (measured && (mount.kind == Mount::Kind::empty_folder || mount.kind == Mount::Kind::devices))
      append({mount.path});

  if (const auto path = host_context.environment.find("PATH");
      path != host_context.environment.end())
    sandbox.env.insert(*path);
  return sandbox;
}

} // namespace roomhost
