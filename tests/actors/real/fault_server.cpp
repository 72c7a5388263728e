#include "actors/real/fault_server.hpp"

#include <sstream>

namespace roomhost::test {

FaultServer::FaultServer(const RealHost& real, std::string name, std::vector<std::string> flags)
    : spec{std::move(name)}, journal_{real.dir() / (spec.name + ".journal")} {
  constexpr std::string_view script = "tests/peers/fault-server.mjs";
  const bool over_http = std::find(flags.begin(), flags.end(), "--http") != flags.end();
  flags.insert(flags.end(), {"--journal", journal_.string(), "--tag", spec.name});
  if (over_http) {
    spec.link = HttpServer{peer_.emplace(script, std::move(flags)).url()};
  } else {
    flags.insert(flags.begin(), source_path(script).string());
    spec.link = StdioServer{"node", std::move(flags)};
  }
}

void FaultServer::launch_through(std::string script) {
  auto& args = stdio().args;
  args.insert(args.begin(), {"-c", std::move(script), "sh", std::exchange(stdio().command, "sh")});
}

std::vector<std::string> FaultServer::saw(std::string_view kind) const {
  const auto start = std::string{kind} + ' ';
  std::vector<std::string> details;
  std::istringstream lines{read_file(journal_)};
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with(start))
      details.push_back(line.substr(start.size()));
  return details;
}

void FaultServer::wait_to_see(RealHost& real, std::string_view kind, std::size_t times) const {
  real.run_until(spec.name + " to see " + std::string{kind}, [&] { return count(kind) >= times; });
}

RoomSettings settings_with(std::vector<ServerSpec> servers) {
  RoomSettings settings{.servers = std::move(servers)};
  settings.limits.start_timeout = std::chrono::minutes{2};
  return settings;
}

std::vector<std::string> names_of(const ToolList& tools) {
  std::vector<std::string> names;
  names.reserve(tools->size());
  for (const auto& tool : *tools)
    names.push_back(tool.name);
  return names;
}

} // namespace roomhost::test
