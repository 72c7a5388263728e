#include <roomhost/messages/random.hpp>

#include <fmt/format.h>

#include <array>

#include <sys/random.h>

namespace roomhost {

std::string new_token(std::string_view prefix) {
  std::array<unsigned char, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw std::runtime_error{"the system has no source of randomness"};
  return fmt::format("{}_{:02x}", prefix, fmt::join(bytes, ""));
}

} // namespace roomhost
