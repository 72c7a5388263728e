#include <roomhost/node/commands/serve/process.hpp>

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/process/open_files.hpp>

#include <csignal>

#include <sys/wait.h>

namespace roomhost::serve {
namespace {

sigset_t signal_set_of(std::initializer_list<int> numbers) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers)
    sigaddset(&signals, number);
  return signals;
}

sigset_t node_signals() {
  return signal_set_of({SIGTERM, SIGINT, SIGHUP});
}

[[noreturn]] void act_as_init(pid_t node) {
  auto signals = node_signals();
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  for (;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
      if (ended == node)
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    // A terminal's Ctrl-C has already reached the node, and a second one would cut a drain short.
    siginfo_t received{};
    if (sigwaitinfo(&signals, &received) > 0 && received.si_signo != SIGCHLD &&
        !(received.si_signo == SIGINT && received.si_code == SI_KERNEL))
      kill(node, received.si_signo);
  }
}

} // namespace

Result<void> prepare_process() {
  const auto signals = node_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // A file that has reached its size limit is then a failed write, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  raise_open_files_limit();
  if (getpid() != 1)
    return {};
  const pid_t node = fork();
  if (node < 0)
    return Error{Errc::unavailable, "cannot fork as PID 1: " + system_message(errno)};
  if (node > 0)
    act_as_init(node);
  return {};
}

void take_signals() {
  const auto signals = node_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

} // namespace roomhost::serve
