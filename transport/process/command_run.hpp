#pragma once

#include <roomhost/transport/process/process_tree.hpp>

namespace roomhost {

/// A program that runs to its end, outside any sandbox.
struct Command {
  ProcessSpec process;
  std::shared_ptr<const Secrets> secrets;
  std::shared_ptr<Claim> claim;
  std::string input;
  /// A whole number of MiB.
  std::size_t most_output_bytes = mib;
};

/// Yields its output, which is never quoted. An error's detail is a clause with the program as its
/// subject. `done` is not called once the resource is being closed.
std::shared_ptr<Resource> run_command(std::shared_ptr<Launcher> launcher, Command command,
                                      Handler<std::string> done);

} // namespace roomhost
