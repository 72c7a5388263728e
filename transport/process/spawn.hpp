#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

/// roomhost's ends of a child's standard streams. None of them blocks.
struct ChildPipes {
  Descriptor input;
  Descriptor output;
  Descriptor errors;
};

/// A guard that waits for its first command.
struct SpawnedGuard {
  Descriptor pidfd;
  Descriptor control;
  /// The other end of its `forward_descriptor`, if it `forwards`.
  Descriptor forwarding;
  ChildPipes pipes;
};

/// Starts `program` in a POSIX session of its own, with no environment, sharing `claim` if there is
/// one. This blocks.
Result<SpawnedGuard> spawn_guard(const std::filesystem::path& program, const Claim* claim,
                                 bool forwards = false);

} // namespace roomhost
