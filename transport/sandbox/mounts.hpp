#pragma once

#include <roomhost/messages/launch.hpp>

#include <filesystem>
#include <vector>

namespace roomhost {

/// One thing in a sandbox's file system. What is shared has the same path inside as outside.
struct Mount {
  enum class Kind { read_only, writable, empty_folder, unreadable_file, processes, devices, link };

  Kind kind;
  std::filesystem::path path;
  /// Of a link.
  std::filesystem::path target;
};

/// All that decides what a sandbox sees. The workspace and the home may be empty.
struct MountRequest {
  SandboxSpec spec;
  std::filesystem::path workspace;
  std::filesystem::path home;
  std::filesystem::path state_dir;
  std::filesystem::path guard;
  /// Its own program is shown.
  ProcessSpec process;
};

/// The mounts, each after those above it. Fails for a path in the spec that is missing, or that a
/// sandbox may have turned into a link to somewhere else. This blocks.
Result<std::vector<Mount>> plan_mounts(const MountRequest& request);

} // namespace roomhost
