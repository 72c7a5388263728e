// roomhost-guard owns one process tree for roomhost, and outlives it for as long as it takes to
// kill that tree. There is one for each server and agent, so it is small and linked statically.

#include <roomhost/transport/guard/child.hpp>
#include <roomhost/transport/guard/program.hpp>
#include <roomhost/transport/guard/tool_client.hpp>
#include <roomhost/transport/guard/watch.hpp>

#include <cstdio>
#include <cstring>
#include <string_view>

#include <fcntl.h>
#include <sys/stat.h>

namespace roomhost::guard {
namespace {

int complain(const char* verb, const char* object, const char* cause) {
  std::fprintf(stderr, "roomhost-guard: cannot %s %s: %s\n", verb, object, cause);
  return 127;
}

/// Lets another program start a server whose arguments and environment it must not interpret.
int exec_from_file(const char* path) {
  const int file = open(path, O_RDONLY);
  if (file < 0)
    return complain("read", path, std::strerror(errno));
  const Program program{read_to_end(file)};
  if (!program.valid())
    return complain("read", path, "it does not describe a process");
  closefrom(STDERR_FILENO + 1);
  reset_signals();
  const auto failure = program.become();
  if (failure.kind == Report::Kind::folder_failed)
    return complain("enter", program.folder(), std::strerror(failure.value));
  return complain("run", program.command(), std::strerror(failure.value));
}

bool has_control_socket() {
  struct stat status {};
  return fstat(control_descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

} // namespace
} // namespace roomhost::guard

int main(int count, char** arguments) {
  using namespace roomhost::guard;
  const std::string_view mode = count > 1 ? arguments[1] : "";
  if (count == 3 && mode == "exec")
    return exec_from_file(arguments[2]);
  if (count == 3 && mode == "tools") {
    relay_stdio_to(arguments[2]);
    return complain("reach", arguments[2], std::strerror(errno));
  }
  if (count >= 2 && mode == enter_argument)
    enter({arguments + 2, arguments + count});
  if (count == 1 && has_control_socket()) {
    watch();
    return 0;
  }
  std::fputs("roomhost-guard is started by roomhost, to own the processes of a room.\n", stderr);
  return 2;
}
