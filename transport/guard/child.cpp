#include <roomhost/transport/guard/child.hpp>

#include <roomhost/transport/guard/descriptor_passing.hpp>
#include <roomhost/transport/guard/program.hpp>

#include <array>
#include <csignal>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

namespace roomhost::guard {
namespace {

// A sandbox gets these two in place of the guard's own.
constexpr int notes_descriptor = control_descriptor;
constexpr int program_descriptor = claim_descriptor;
constexpr int folders_descriptor = forward_descriptor + 1;

constexpr int could_not_start = 127;

void note(Report report) {
  if (write(notes_descriptor, &report, sizeof report) < 0)
    _exit(could_not_start);
}

[[noreturn]] void give_up(Report failure) {
  note(failure);
  _exit(could_not_start);
}

[[noreturn]] void become_program(const std::string& program) {
  closefrom(notes_descriptor + 1);
  fcntl(notes_descriptor, F_SETFD, FD_CLOEXEC);
  reset_signals();
  give_up(Program{program}.become());
}

/// The program passes through in a file with no name, so the sandbox's own program never has its
/// environment, and no argument list shows it.
[[noreturn]] void become_sandbox(const std::string& sandbox, const std::string& program) {
  const int file = memfd_create("program", MFD_CLOEXEC);
  if (pwrite(file, program.data(), program.size(), 0) != std::ssize(program) ||
      dup2(file, program_descriptor) < 0)
    give_up({Report::Kind::exec_failed, errno});
  reset_signals();
  // The sandbox would take the program down with it, which is owed its time after SIGTERM.
  std::signal(SIGTERM, SIG_IGN);
  give_up(Program{sandbox}.become());
}

/// Returns once roomhost listens on every forwarded port.
void supply_sockets() {
  ForwardStep step{};
  ssize_t size = 0;
  while ((size = recv(forward_descriptor, &step, sizeof step, 0)) > 0) {
    if (step == ForwardStep::run)
      return;
    const Descriptor made{socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)};
    if (!made || !send_descriptor(forward_descriptor, made))
      give_up({Report::Kind::forward_failed, errno});
  }
  if (size == 0 || (errno != EBADF && errno != ENOTSOCK))
    give_up({Report::Kind::forward_failed, EPIPE});
}

} // namespace

std::optional<Report> Child::start(const std::string& sandbox, const std::string& program,
                                   Descriptor folders) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    return Report{Report::Kind::exec_failed, errno};
  notes_ = Descriptor{ends[0]};
  const Descriptor childs_end{ends[1]};
  sandboxed_ = !sandbox.empty();

  const pid_t guard = getpid();
  id_ = fork();
  if (id_ < 0)
    return Report{Report::Kind::exec_failed, errno};
  if (id_ > 0)
    return std::nullopt;

  dup2(childs_end.get(), notes_descriptor);
  if (folders && dup2(folders.get(), folders_descriptor) >= 0)
    fcntl(folders_descriptor, F_SETFD, 0); // It may have had that number already.
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != guard)
    _exit(could_not_start);
  if (sandboxed_)
    become_sandbox(sandbox, program);
  become_program(program);
}

Report Child::ending(int status) const {
  const auto next_note = [this]() -> std::optional<Report> {
    Report report{};
    return read(notes_.get(), &report, sizeof report) > 0 ? std::optional{report} : std::nullopt;
  };
  if (sandboxed_) {
    const auto first = next_note();
    if (!first || first->kind != Report::Kind::entered)
      return {Report::Kind::sandbox_failed, first ? first->value : 0};
  }
  const auto failure = next_note();
  // Whatever was written there, only the guard may say `empty`.
  if (failure && failure->kind != Report::Kind::empty)
    return *failure;
  return {Report::Kind::exited, status};
}

void enter(std::span<char* const> memory_folders) {
  note({Report::Kind::entered});
  for (const char* path : memory_folders)
    if (const Descriptor folder{open(path, O_PATH)};
        !folder || !send_descriptor(folders_descriptor, folder))
      give_up({Report::Kind::exec_failed, errno});
  supply_sockets();
  become_program(read_to_end(program_descriptor));
}

} // namespace roomhost::guard
