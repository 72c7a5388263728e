#include <roomhost/node/commands/install/step_runner.hpp>

#include <roomhost/transport/descriptor.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

namespace roomhost::install {
namespace {

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP})
    sigaddset(&signals, number);
  return signals;
}

/// In a process group of its own, so that its children can be killed with it.
Result<pid_t> spawn_step(std::vector<std::string>& argv, const std::filesystem::path& folder) {
  std::vector<char*> words;
  words.reserve(argv.size() + 1);
  for (auto& word : argv)
    words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int failure = posix_spawnp(&pid, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == 0)
    return pid;
  return Error{Errc::agent_failed,
               failure == ENOENT
                   ? fmt::format("{} is not on PATH: install Node.js with npm", argv[0])
                   : fmt::format("cannot run {}: {}", argv[0], system_message(failure))};
}

} // namespace

StepRunner::StepRunner() : signals_{awaited_signals()}, blocked_{signals_} {
  // A parent may have left it ignored, and no child could then be waited for.
  std::signal(SIGCHLD, SIG_DFL);
}

Result<void> StepRunner::run(std::vector<std::string> argv,
                             const std::filesystem::path& folder) const {
  const auto pid = spawn_step(argv, folder);
  if (!pid)
    return pid.error();
  int status = 0;
  while (waitpid(*pid, &status, WNOHANG) == 0) {
    if (const int number = sigwaitinfo(&signals_, nullptr); number > 0 && number != SIGCHLD) {
      kill(-*pid, SIGKILL);
      waitpid(*pid, nullptr, 0);
      return Error{Errc::cancelled, "interrupted"};
    }
  }
  if (status == 0)
    return {};
  return Error{Errc::agent_failed,
               fmt::format("`{} {}` {}", argv[0], argv[1],
                           WIFEXITED(status)
                               ? fmt::format("exited with status {}", WEXITSTATUS(status))
                               : fmt::format("was killed by signal {}", WTERMSIG(status)))};
}

} // namespace roomhost::install
