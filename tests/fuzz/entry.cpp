#include "invariant.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  roomhost::fuzz::try_input({bytes, bytes + size});
  return 0;
}
