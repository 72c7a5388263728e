#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/node/commands/readiness.hpp>

namespace roomhost {

/// Stdin, on the loop. It is read only when asked, so a writer that is too fast has to wait.
class Input {
public:
  explicit Input(boost::asio::io_context& loop);

  /// Gives the next bytes, which on a terminal are one line, or none at the end of the input.
  void read(std::function<void(std::string_view bytes)> take);

private:
  Readiness readable_;
  std::string buffer_;
};

/// The argument itself or, for `-`, stdin to its end. That blocks, and stops reading once it has
/// more than `limit` bytes.
std::string argument_or_stdin(const std::string& argument, std::size_t limit);

} // namespace roomhost
