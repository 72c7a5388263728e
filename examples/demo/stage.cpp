#include "stage.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

namespace demo {
namespace {

void require_system(bool succeeded, const char* what) {
  if (!succeeded)
    throw std::system_error{errno, std::generic_category(), what};
}

} // namespace

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream{path}.rdbuf();
  return content.str();
}

void write_file(const std::filesystem::path& path, const std::string& content) {
  create_directories(path.parent_path());
  require_system(static_cast<bool>(std::ofstream{path} << content << std::flush), path.c_str());
}

std::vector<pid_t> descendants() {
  std::vector<pid_t> found{getpid()};
  for (std::size_t next = 0; next < found.size(); ++next) {
    std::error_code gone;
    const auto threads = "/proc/" + std::to_string(found[next]) + "/task";
    for (const auto& thread : std::filesystem::directory_iterator{threads, gone}) {
      std::ifstream children{thread.path() / "children"};
      for (pid_t child = 0; children >> child;)
        found.push_back(child);
    }
  }
  return {found.begin() + 1, found.end()};
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "roomhost-demo-XXXXXX";
  require_system(mkdtemp(name.data()) != nullptr, "making a scratch folder");
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

LocalServer::LocalServer(const std::string& script, const std::string& argument) {
  const auto path = CHECKOUT "/examples/demo/" + script;
  std::array<int, 2> output{};
  require_system(pipe2(output.data(), O_CLOEXEC) == 0, "pipe");
  pid_ = fork();
  require_system(pid_ >= 0, "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output[1], STDOUT_FILENO);
    execlp("node", "node", path.c_str(), argument.c_str(), nullptr);
    _exit(127);
  }
  close(output[1]);
  std::string line;
  for (char byte = 0; read(output[0], &byte, 1) == 1 && byte != '\n';)
    line += byte;
  close(output[0]);
  if (!line.starts_with("listening on "))
    throw std::runtime_error{"node could not run " + path + "; ./dev demo installs what it needs"};
  url_ = line.substr(line.rfind(' ') + 1);
}

LocalServer::~LocalServer() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

} // namespace demo
