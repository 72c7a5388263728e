#include "../messages/sse_oracle.hpp"
#include "invariant.hpp"

namespace roomhost::fuzz {

void try_input(const std::string& input) {
  const auto expected = test::read_sse_plainly(input);
  for (const std::size_t piece : {input.size(), std::size_t{1}, 2 + input.size() % 13})
    invariant(test::read_sse_in_pieces(input, [&] { return piece; }) == expected,
              "a stream reads as the standard says, however it is split");
}

} // namespace roomhost::fuzz
