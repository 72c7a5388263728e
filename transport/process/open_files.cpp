#include <roomhost/transport/process/open_files.hpp>

#include <optional>

#include <sys/resource.h>

namespace roomhost {
namespace {

std::optional<rlimit> original_open_files;

} // namespace

void raise_open_files_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return;
  original_open_files = limit;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void restore_open_files_limit(pid_t child) {
  if (original_open_files)
    prlimit(child, RLIMIT_NOFILE, &*original_open_files, nullptr);
}

} // namespace roomhost
