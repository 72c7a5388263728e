#include <roomhost/node/commands/commands.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace {

/// A standard stream that was closed must not become the first socket or pipe that is opened.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

} // namespace

int main(int argc, char** argv) {
  occupy_standard_streams();
  // A reader that has gone is then an error from write, and the room is still closed in order.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return static_cast<int>(roomhost::run_command_line(argc, argv));
  } catch (const std::exception& unexpected) {
    return static_cast<int>(roomhost::fail_with({roomhost::Errc::internal, unexpected.what()}));
  }
}
