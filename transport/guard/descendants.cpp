#include <roomhost/transport/guard/descendants.hpp>

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/guard/program.hpp>

#include <csignal>
#include <cstdlib>
#include <memory>

#include <dirent.h>
#include <fcntl.h>

namespace roomhost::guard {
namespace {

/// Each thread has a list of its own.
void append_children(pid_t parent, std::vector<pid_t>& found) {
  const auto tasks = "/proc/" + std::to_string(parent) + "/task";
  const std::unique_ptr<DIR, int (*)(DIR*)> threads{opendir(tasks.c_str()), closedir};
  if (!threads)
    return;
  while (const auto* thread = readdir(threads.get())) {
    if (thread->d_name[0] == '.')
      continue;
    const auto name = std::string{thread->d_name} + "/children";
    const Descriptor file{openat(dirfd(threads.get()), name.c_str(), O_RDONLY)};
    auto list = read_to_end(file.get());
    char* rest = list.data();
    while (const auto child = std::strtol(rest, &rest, 10))
      found.push_back(static_cast<pid_t>(child));
  }
}

} // namespace

bool can_see_descendants() {
  const auto own_list = "/proc/self/task/" + std::to_string(getpid()) + "/children";
  return access(own_list.c_str(), R_OK) == 0;
}

void signal_descendants(std::initializer_list<int> signals) {
  // All are found first: the children of one that dies move to another parent.
  std::vector<pid_t> found;
  append_children(getpid(), found);
  for (std::size_t next = 0; next < found.size(); ++next)
    append_children(found[next], found);
  for (const pid_t process : found)
    for (const int number : signals)
      kill(process, number);
}

} // namespace roomhost::guard
