#pragma once

#include "server_process.hpp"

#include <optional>

namespace roomhost::test {

/// A real PostgreSQL on loopback.
class PostgresServer {
public:
  PostgresServer() { start(); }

  /// With its password.
  std::string url() const;

  /// Returns once it answers.
  void start();
  /// As a crash would.
  void stop() { process_.reset(); }

  /// Runs one statement, and gives the first number of its answer, if it has any.
  std::uint64_t run(const char* sql) const;

private:
  TempDir folder_;
  HeldPort port_;
  std::optional<ServerProcess> process_;
};

} // namespace roomhost::test
