#include <roomhost/transport/process/spawn.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/workspace_claim.hpp>
#include <roomhost/transport/guard/protocol.hpp>
#include <roomhost/transport/process/open_files.hpp>

#include <fmt/core.h>

#include <array>
#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace roomhost {
namespace {

constexpr int guard_descriptor_count = guard::forward_descriptor + 1;
/// By the number that each has in the guard.
using GuardDescriptors = std::vector<Descriptor>;

/// Pipes, not sockets: scripts open /dev/stdin, which a socket cannot be opened as.
bool open_pipe(Descriptor& reading, Descriptor& writing) {
  std::array<int, 2> ends{-1, -1};
  const bool opened = pipe2(ends.data(), O_CLOEXEC) == 0;
  reading = Descriptor{ends[0]};
  writing = Descriptor{ends[1]};
  return opened;
}

bool open_socket_pair(Descriptor& ours, Descriptor& theirs) {
  std::array<int, 2> ends{-1, -1};
  const bool opened = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  ours = Descriptor{ends[0]};
  theirs = Descriptor{ends[1]};
  return opened;
}

bool open_streams(SpawnedGuard& ours, GuardDescriptors& theirs) {
  if (!open_pipe(theirs[STDIN_FILENO], ours.pipes.input) ||
      !open_pipe(ours.pipes.output, theirs[STDOUT_FILENO]) ||
      !open_pipe(ours.pipes.errors, theirs[STDERR_FILENO]) ||
      !open_socket_pair(ours.control, theirs[guard::control_descriptor]))
    return false;
  for (const auto* pipe : {&ours.pipes.input, &ours.pipes.output, &ours.pipes.errors})
    fcntl(pipe->get(), F_SETFL, O_NONBLOCK);
  return true;
}

Descriptor share_of(const Claim* claim) {
  const auto* held = dynamic_cast<const WorkspaceClaim*>(claim);
  return Descriptor{held != nullptr && held->lock() ? fcntl(held->lock().get(), F_DUPFD_CLOEXEC, 0)
                                                    : open("/dev/null", O_RDONLY | O_CLOEXEC)};
}

/// Moves each above the numbers that they are to get, so that none overwrites another.
bool lift(GuardDescriptors& descriptors) {
  for (auto& descriptor : descriptors) {
    if (descriptor && descriptor.get() < guard_descriptor_count)
      descriptor = Descriptor{fcntl(descriptor.get(), F_DUPFD_CLOEXEC, guard_descriptor_count)};
    if (!descriptor)
      return false;
  }
  return true;
}

/// Yields an `errno`, or 0.
int spawn_with(std::string program, const GuardDescriptors& descriptors, pid_t& id) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto count = static_cast<int>(descriptors.size());
  for (int number = 0; number < count; ++number)
    posix_spawn_file_actions_adddup2(&actions, descriptors[number].get(), number);
  // Close-on-exec would come too late: posix_spawn may return before it has happened.
  posix_spawn_file_actions_addclosefrom_np(&actions, count);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  const std::array<char*, 2> arguments{program.data(), nullptr};
  const std::array<char*, 1> no_environment{nullptr};
  const int error = posix_spawn(&id, program.c_str(), &actions, &attributes, arguments.data(),
                                no_environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int spawn_into(SpawnedGuard& spawned, const std::filesystem::path& program, const Claim* claim,
               bool forwards, pid_t& id) {
  const auto frozen = freeze_claims();
  GuardDescriptors theirs(guard::forward_descriptor);
  if (!open_streams(spawned, theirs))
    return errno;
  if (forwards && !open_socket_pair(spawned.forwarding, theirs.emplace_back()))
    return errno;
  theirs[guard::claim_descriptor] = share_of(claim);
  return lift(theirs) ? spawn_with(program, theirs, id) : errno;
}

} // namespace

Result<SpawnedGuard> spawn_guard(const std::filesystem::path& program, const Claim* claim,
                                 bool forwards) {
  SpawnedGuard spawned;
  pid_t id = 0;
  int error = spawn_into(spawned, program, claim, forwards, id);
  if (error == 0) {
    spawned.pidfd = Descriptor{static_cast<int>(syscall(SYS_pidfd_open, id, 0))};
    if (spawned.pidfd) {
      // The guard launches nothing until it is told to.
      restore_open_files_limit(id);
      return spawned;
    }
    error = errno;
    // With its socket closed and nothing launched, it exits at once.
    spawned = {};
    waitpid(id, nullptr, 0);
  }
  return Error{Errc::internal,
               fmt::format("its guard {} cannot be run: {}", printable(program.native()),
                           system_message(error)),
               is_shortage(error)};
}

} // namespace roomhost
