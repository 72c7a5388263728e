#include "support/files.hpp"

#include <roomhost/node/commands/turn_view.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>
#include <fcntl.h>

namespace roomhost::test {
namespace {

/// What a turn with these events and this last message puts on stdout.
std::string printed_for(const std::vector<EventBody>& bodies, std::string last_message) {
  const TempDir dir;
  const auto file = dir.write("stdout", "");
  const Descriptor own_stdout{dup(STDOUT_FILENO)};
  dup2(Descriptor{open(file.c_str(), O_WRONLY)}.get(), STDOUT_FILENO);
  {
    boost::asio::io_context loop;
    Console console{loop, {}};
    TurnView view{console};
    for (const auto& body : bodies)
      view.show({.body = body});
    view.end({.text = std::move(last_message)});
  }
  dup2(own_stdout.get(), STDOUT_FILENO);
  return read_file(file);
}

TEST_CASE("a streamed answer is printed once") {
  CHECK(printed_for({event::TurnText{"one "}, event::TurnText{"two"}}, "one two") == "one two\n");
}

TEST_CASE("an answer that was never streamed is printed at the end") {
  CHECK(printed_for({}, "whole") == "whole\n");
}

TEST_CASE("an answer with a gap in its stream is printed whole", "[A5]") {
  CHECK(printed_for({event::TurnText{"one "}, event::Missed{1}, event::TurnText{"three"}},
                    "one two three") == "one \none two three\n");
}

} // namespace
} // namespace roomhost::test
