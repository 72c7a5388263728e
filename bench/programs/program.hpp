#pragma once

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace roomhost::bench {

/// What a system call returned. Throws if it failed.
template <class T>
T checked(T result, const char* call) {
  if (result < 0)
    throw std::system_error{errno, std::generic_category(), call};
  return result;
}

/// A program's exit status, with the reason for a failure on stderr.
template <class Body>
int run_program(Body body) {
  try {
    body();
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}

} // namespace roomhost::bench
