#pragma once

#include <roomhost/transport/guard/protocol.hpp>

#include <string>
#include <vector>

namespace roomhost::guard {

/// Reads what `encode_process` wrote.
class Program {
public:
  explicit Program(std::string encoded);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  bool valid() const { return !arguments_.empty(); }
  const char* folder() const { return fields_.c_str(); }
  const char* command() const { return arguments_.front(); }

  /// Replaces this process with the program, with no shell. It returns only to say why it cannot.
  Report become() const;

private:
  Report run(const std::string& file) const;
  Report run_from_path() const;

  std::string fields_;
  /// Each points into `fields_`, and ends with a null.
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
};

/// Gives every signal its default action, and blocks none.
void reset_signals();

/// All that is left to read from a descriptor.
std::string read_to_end(int descriptor);

} // namespace roomhost::guard
