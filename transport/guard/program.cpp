#include <roomhost/transport/guard/program.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include <sys/syscall.h>
#include <unistd.h>

namespace roomhost::guard {
namespace {

std::string_view search_path(const std::vector<char*>& environment) {
  constexpr std::string_view prefix = "PATH=";
  for (const char* pair : environment)
    if (pair != nullptr && std::string_view{pair}.starts_with(prefix))
      return pair + prefix.size();
  return "/usr/local/bin:/usr/bin:/bin";
}

} // namespace

Program::Program(std::string encoded) : fields_{std::move(encoded)} {
  std::vector<char*> fields;
  for (std::size_t at = 0, end = 0; (end = fields_.find('\0', at)) != std::string::npos;
       at = end + 1)
    fields.push_back(&fields_[at]);
  const long count = fields.size() < 2 ? 0 : std::strtol(fields[1], nullptr, 10);
  if (count < 1 || count > std::ssize(fields) - 2)
    return;
  const auto first = fields.begin() + 2;
  arguments_.assign(first, first + count);
  arguments_.push_back(nullptr);
  environment_.assign(first + count, fields.end());
  environment_.push_back(nullptr);
}

Report Program::become() const {
  if (!valid())
    return {Report::Kind::exec_failed, EINVAL};
  if (*folder() != '\0' && chdir(folder()) != 0)
    return {Report::Kind::folder_failed, errno};
  const std::string_view name = command();
  return name.empty() || name.find('/') != std::string_view::npos ? run(command())
                                                                  : run_from_path();
}

Report Program::run(const std::string& file) const {
  execve(file.c_str(), arguments_.data(), environment_.data());
  const int error = errno;
  const bool exists = access(file.c_str(), F_OK) == 0;
  return {error == ENOENT && exists ? Report::Kind::interpreter_missing : Report::Kind::exec_failed,
          error};
}

// execvpe would search this process's own PATH, and hand a file that is no program to a shell.
Report Program::run_from_path() const {
  Report failure{Report::Kind::exec_failed, ENOENT};
  for (auto rest = search_path(environment_); !rest.empty();) {
    const auto entry = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), entry.size() + 1));
    const auto file = std::string{entry} + '/' + command();
    // To a shell an empty entry is the current folder, which here is a tenant's workspace.
    if (entry.empty() || access(file.c_str(), F_OK) != 0)
      continue;
    failure = run(file);
    if (failure.value != EACCES)
      break;
  }
  return failure;
}

void reset_signals() {
  // glibc's sigaction refuses the two signals of its own that its posix_spawn leaves ignored.
  const std::array<unsigned long, 4> default_action{};
  for (int number = 1; number < NSIG; ++number)
    syscall(SYS_rt_sigaction, number, default_action.data(), nullptr, NSIG / 8);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

std::string read_to_end(int descriptor) {
  std::string content;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(descriptor, piece.data(), piece.size())) > 0;)
    content.append(piece.data(), size);
  return content;
}

} // namespace roomhost::guard
