// Preloaded into a node that runs under Valgrind 3.19, which has no `pidfd_open` and so could start
// no server. The descriptor that the node gets instead never tells of an exit. No call touches it.

#include <array>
#include <cstdarg>

#include <dlfcn.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

extern "C" long syscall(long number, ...) {
  if (number == SYS_pidfd_open)
    return eventfd(0, EFD_CLOEXEC);
  std::array<long, 6> given{};
  va_list arguments;
  va_start(arguments, number);
  for (auto& each : given)
    each = va_arg(arguments, long);
  va_end(arguments);
  static const auto real = reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"));
  return real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
