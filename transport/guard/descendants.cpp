#include <roomhost/transport/guard/descendants.hpp>

#include <roomhost/transport/guard/proc_files.hpp>

#include <csignal>
#include <cstdlib>

namespace roomhost::guard {
namespace {

/// Each thread has a list of its own.
void append_children(pid_t parent, std::vector<Descendant>& found) {
  for_each_entry(proc_folder(parent) + "task/", [&](const std::string& thread) {
    auto list = read_whole(thread + "/children");
    char* rest = list.data();
    while (const auto child = std::strtol(rest, &rest, 10))
      found.push_back({static_cast<pid_t>(child), parent});
    return true;
  });
}

} // namespace

bool can_see_descendants() {
  const auto own_list = "/proc/self/task/" + std::to_string(getpid()) + "/children";
  return access(own_list.c_str(), R_OK) == 0;
}

std::vector<Descendant> find_descendants(std::size_t enough) {
  std::vector<Descendant> found;
  append_children(getpid(), found);
  for (std::size_t next = 0; next < found.size() && found.size() < enough; ++next)
    append_children(found[next].id, found);
  return found;
}

void signal_descendants(std::initializer_list<int> signals) {
  // All are found first: the children of one that dies move to another parent.
  for (const auto process : find_descendants())
    for (const int number : signals)
      kill(process.id, number);
}

void kill_descendants(pid_t child) {
  // No fork outruns a signal to a group. For a sandbox this is its first process, and so all of it.
  if (child > 0)
    kill(-child, SIGKILL);
  // One that is stopped gains no children, and keeps those that it has.
  std::vector<Descendant> found;
  append_children(getpid(), found);
  for (std::size_t next = 0, stopped = 0; next < found.size(); ++next) {
    for (; stopped < found.size(); ++stopped)
      kill(found[stopped].id, SIGSTOP);
    append_children(found[next].id, found);
  }
  for (const auto process : found)
    kill(process.id, SIGKILL);
}

} // namespace roomhost::guard
