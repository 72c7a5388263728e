#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace roomhost::fuzz {

/// Crashes, so that libFuzzer keeps the input.
inline void invariant(bool holds, const char* claim) {
  if (holds)
    return;
  std::fprintf(stderr, "It is not true that %s.\n", claim);
  std::abort();
}

/// Each target defines this.
void try_input(const std::string& input);

} // namespace roomhost::fuzz
