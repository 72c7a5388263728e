#pragma once

#include <roomhost/transport/descriptor.hpp>

#include <support/files.hpp>

namespace roomhost::test {

/// A port on loopback that stays taken for as long as this lives, but that a server can listen on.
class HeldPort {
public:
  HeldPort();
  unsigned number() const { return number_; }

private:
  Descriptor socket_;
  unsigned number_ = 0;
};

/// A shell command that ends with `exec`, run in a folder. It gets `stop_signal` when this goes, or
/// when the test dies.
class ServerProcess {
public:
  ServerProcess(std::filesystem::path folder, const std::string& command, int stop_signal);
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  bool running() const;
  std::string log() const { return read_file(folder_ / "log"); }

private:
  std::filesystem::path folder_;
  int stop_signal_;
  int process_ = 0;
};

} // namespace roomhost::test
