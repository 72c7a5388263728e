#include "server_process.hpp"

#include <catch2/catch.hpp>

#include <csignal>

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace roomhost::test {

HeldPort::HeldPort() : socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  // The servers set this too, so they can listen on a port that no outgoing connection will take.
  const int shared = 1;
  setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &shared, sizeof shared);
  number_ = ntohs(address.sin_port);
}

ServerProcess::ServerProcess(std::filesystem::path folder, const std::string& command,
                             int stop_signal)
    : folder_{std::move(folder)}, stop_signal_{stop_signal} {
  const auto line = "cd \"$0\" && " + command + " >log 2>&1";
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, stop_signal);
    execl("/bin/sh", "sh", "-c", line.c_str(), folder_.c_str(), nullptr);
    _exit(127);
  }
  REQUIRE(process_ > 0);
}

ServerProcess::~ServerProcess() {
  kill(process_, stop_signal_);
  waitpid(process_, nullptr, 0);
}

bool ServerProcess::running() const {
  siginfo_t ended{};
  waitid(P_PID, process_, &ended, WEXITED | WNOHANG | WNOWAIT);
  return ended.si_pid == 0;
}

} // namespace roomhost::test
