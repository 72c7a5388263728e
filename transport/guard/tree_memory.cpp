#include <roomhost/transport/guard/tree_memory.hpp>

#include <roomhost/transport/guard/proc_files.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <string_view>

#include <linux/kcmp.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

namespace roomhost::guard {
namespace {

/// About what Linux keeps for each file in a tmpfs, even an empty one.
constexpr std::size_t bytes_for_inode = 1024;
/// The usual limit. A process with more must not be able to slow the guard down.
constexpr int descriptors_searched = 1024;
/// `PF_FORKNOEXEC`, in the flags of `/proc/PID/stat`.
constexpr unsigned long forked_without_exec = 0x40;

/// In bytes, from a line such as "RssAnon:  12 kB". `name` begins with the line break.
std::size_t figure(std::string_view text, std::string_view name) {
  const auto at = text.find(name);
  return at == std::string_view::npos ? 0
                                      : std::strtoull(&text[at + name.size()], nullptr, 10) * 1024;
}

struct Process {
  /// Of a live thread: once the first has exited, the process's own folder shows no memory.
  std::string folder;
  std::size_t anonymous = 0;
  std::size_t shared = 0;
  std::size_t tables = 0;
};

Process read_process(pid_t id) {
  Process process;
  const auto is_unread = [&](const std::string& thread) {
    const auto status = read_whole(thread + "/status");
    process = {thread + '/', figure(status, "\nRssAnon:") + figure(status, "\nVmSwap:"),
               figure(status, "\nRssShmem:"), figure(status, "\nVmPTE:")};
    return process.tables == 0;
  };
  for_each_entry(proc_folder(id) + "task/", is_unread);
  return process;
}

bool is_fork(pid_t id) {
  const auto stat = read_whole(proc_folder(id) + "stat");
  // The flags are the seventh field after the name, which may hold anything.
  auto at = stat.rfind(')');
  for (int field = 0; field < 7 && at != std::string::npos; ++field)
    at = stat.find(' ', at + 1);
  return at != std::string::npos &&
         (std::strtoul(&stat[at], nullptr, 10) & forked_without_exec) != 0;
}

/// Files that are memory, each counted whole, whether or not it is mapped.
class MemoryFiles {
public:
  std::size_t bytes() const { return bytes_; }

  void add_mount(const Descriptor& folder) {
    struct statfs mount {};
    struct stat status {};
    if (fstatfs(folder.get(), &mount) == 0 && fstat(folder.get(), &status) == 0 &&
        counted_.emplace(status.st_dev, whole_device).second)
      bytes_ += (mount.f_blocks - mount.f_bfree) * mount.f_bsize +
                (mount.f_files - mount.f_ffree) * bytes_for_inode;
  }

  void add_memfds(const Process& process) {
    int left = descriptors_searched;
    for_each_entry(process.folder + "fd/", [&](const std::string& link) {
      constexpr std::string_view prefix = "/memfd:";
      std::array<char, prefix.size()> target{};
      struct stat status {};
      if (readlink(link.c_str(), target.data(), target.size()) > 0 &&
          std::ranges::equal(target, prefix) && stat(link.c_str(), &status) == 0 &&
          counted_.emplace(status.st_dev, status.st_ino).second)
        bytes_ += status.st_blocks * S_BLKSIZE;
      return --left > 0;
    });
  }

  /// The process's share of those that it has mapped.
  std::size_t mapped_by(const Process& process) const {
    const auto mappings = counted_.empty() ? "" : read_whole(process.folder + "smaps");
    std::size_t mapped = 0;
    // Each begins "from-to mode offset major:minor inode name", and then has its size.
    for (std::size_t at = 0; (at = mappings.find("\nSize:", at + 1)) != std::string::npos;) {
      const char* mode = &mappings[mappings.find(' ', mappings.rfind('\n', at - 1) + 1) + 1];
      char* rest = nullptr;
      std::strtoull(mode + 4, &rest, 16);
      const auto major = static_cast<unsigned>(std::strtoul(rest, &rest, 16));
      const auto minor = static_cast<unsigned>(std::strtoul(rest + 1, &rest, 16));
      const auto device = makedev(major, minor);
      if (mode[3] == 's' && (counted_.contains({device, whole_device}) ||
                             counted_.contains({device, std::strtoull(rest, nullptr, 10)})))
        mapped += figure(std::string_view{mappings}.substr(at), "\nPss:");
    }
    return mapped;
  }

private:
  static constexpr ino_t whole_device = ~ino_t{0};

  std::set<std::pair<dev_t, ino_t>> counted_;
  std::size_t bytes_ = 0;
};

/// Counts each page by the share that the process has of it. Linux walks every page to tell, and
/// does not tell of a process that may not be traced, whose pages then count in full.
std::size_t fair_share(const Process& process, const MemoryFiles& files) {
  const auto sums = read_whole(process.folder + "smaps_rollup");
  if (sums.empty())
    return process.anonymous + process.shared;
  const auto shared = figure(sums, "\nPss_Shmem:");
  return figure(sums, "\nPss_Anon:") + figure(sums, "\nSwapPss:") + shared -
         (shared == 0 ? 0 : std::min(shared, files.mapped_by(process)));
}

} // namespace

std::size_t tree_memory(std::span<const Descendant> processes,
                        std::span<const Descriptor> folders) {
  MemoryFiles files;
  for (const auto& folder : folders)
    files.add_mount(folder);

  std::vector<Process> read;
  std::size_t tables = 0;
  std::size_t in_full = 0;
  // No more than this of `in_full` has been counted twice.
  std::size_t doubtful = 0;
  for (const auto [id, parent] : processes) {
    const bool forked = is_fork(id);
    // Between vfork and exec, a child has no memory but its parent's.
    if (forked && syscall(SYS_kcmp, id, parent, KCMP_VM, 0, 0) == 0)
      continue;
    const auto& process = read.emplace_back(read_process(id));
    files.add_memfds(process);
    tables += process.tables;
    in_full += process.anonymous + process.shared;
    doubtful += process.shared + (forked ? process.anonymous : 0);
  }
  // Most trees share next to nothing, and are spared the walk.
  if (doubtful <= in_full / 64)
    return files.bytes() + tables + in_full;
  std::size_t fair = 0;
  for (const auto& process : read)
    fair += fair_share(process, files);
  return files.bytes() + tables + fair;
}

} // namespace roomhost::guard
