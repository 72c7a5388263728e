#include "actors/real/fixture.hpp"

#include <roomhost/actors/facade/engine.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <sstream>

namespace roomhost::test {
namespace {

/// Only there to end a test that hangs, so generous even for a machine under load.
constexpr auto watchdog_time = std::chrono::minutes{3};

std::set<pid_t> running_peers;

std::multimap<pid_t, pid_t> processes_by_parent() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
    const auto name = entry.path().filename().string();
    if (name.find_first_not_of("0123456789") != std::string::npos)
      continue;
    const auto stat = read_file(entry.path() / "stat");
    std::istringstream fields{stat.substr(stat.rfind(')') + 1)};
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent)
      children.emplace(parent, std::stoi(name));
  }
  return children;
}

std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (auto& text : texts)
    pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Environment over_peer_environment(Environment env) {
  env.merge(peer_environment());
  return env;
}

/// With ROOMHOST_TEST_WORKERS set, the actors run on that many threads of CAF's own scheduler, as
/// in a program that has a system of its own. Otherwise it is null, and they run on the loop.
caf::actor_system* programs_own_system() {
  const char* workers = std::getenv("ROOMHOST_TEST_WORKERS");
  if (workers == nullptr)
    return nullptr;
  static caf::actor_system_config config;
  static caf::actor_system system{config.set("scheduler.max-threads", std::stoi(workers))};
  // This thread's hold on the logger would be let go twice: at its exit, and by a static system.
  caf::logger::set_current_actor_system(nullptr);
  return &system;
}

/// Empty if the output ends without one.
std::string first_url(int output) {
  std::string line;
  for (char byte = 0; read(output, &byte, 1) == 1;) {
    if (byte != '\n')
      line += byte;
    else if (const auto at = std::min(line.find("http://"), line.find("https://")); at != line.npos)
      return line.substr(at, line.find_first_of(" \"", at) - at);
  }
  return {};
}

} // namespace

bool tests_plain_omp() {
  return current_environment().contains("ROOMHOST_TEST_PLAIN_OMP");
}

Environment peer_environment() {
  auto env = current_environment();
  env["PATH"] = join({source_path("node_modules/.bin").string(),
                      source_path("node_modules/@oven/bun-linux-x64/bin").string(), env["PATH"]},
                     ":");
  env["ROOMHOST_PREFIX"] = source_path(tests_plain_omp() ? "build/none" : "build/data/roomhost");
  return env;
}

std::vector<std::string> leftover_processes() {
  const auto children = processes_by_parent();
  std::vector<std::string> found;
  for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
    auto [child, end] = children.equal_range(parents.back());
    parents.pop_back();
    for (; child != end; ++child) {
      if (running_peers.contains(child->second))
        continue;
      const auto pid = std::to_string(child->second);
      found.push_back(pid + " " + printable(read_file("/proc/" + pid + "/cmdline")));
      parents.push_back(child->second);
    }
  }
  return found;
}

Peer::Peer(std::string_view script, std::vector<std::string> args, const Environment& env) {
  args.insert(args.begin(), {"node", source_path(script).string()});
  std::vector<std::string> pairs;
  for (const auto& [name, value] : over_peer_environment(env))
    pairs.push_back(join({name, value}, "="));
  const auto argv = c_strings(args);
  const auto envp = c_strings(pairs);

  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  pid_ = fork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    execvpe(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  REQUIRE(pid_ > 0);
  close(ends[1]);
  output_ = ends[0];
  running_peers.insert(pid_);
  url_ = first_url(output_);
  if (url_.empty()) {
    stop();
    FAIL(script << " ended without printing its URL");
  }
}

Peer::~Peer() {
  stop();
}

void Peer::stop() const {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  close(output_);
  running_peers.erase(pid_);
}

std::string text_of(const ToolResult& result) {
  const auto content = result.result["content"].elements();
  return content.empty() ? "" : content.front()["text"].string();
}

RealHost::RealHost(const Environment& env) : loop_{std::make_unique<boost::asio::io_context>(1)} {
  // Whatever escapes its guard becomes this process's child, where it is found.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  host_ = std::make_unique<Host>(
      make_engine({.state_dir = dir_ / "state", .environment = over_peer_environment(env)},
                  loop_.get(), programs_own_system()));
  const auto record = [this](std::vector<Event> events, const std::function<void()>& more) {
    std::move(events.begin(), events.end(), std::back_inserter(events_));
    more();
  };
  host_->watch({.on_events = record}, [](const Result<void>&) {});
}

RealHost::~RealHost() {
  host_.reset();
  const auto left = leftover_processes();
  CAPTURE(left);
  CHECK(left.empty());
}

std::filesystem::path RealHost::workspace(const RoomId& room) const {
  return dir_ / "workspaces" / room.value;
}

RoomId RealHost::put(std::string id, RoomSettings settings) {
  RoomId room{std::move(id)};
  std::filesystem::create_directories(workspace(room));
  must(host_->put(room, {workspace(room), std::make_shared<RoomSettings>(std::move(settings))}));
  return room;
}

void RealHost::run_until(std::string_view what, const std::function<bool()>& condition) {
  const auto work = boost::asio::make_work_guard(*loop_);
  const auto deadline = std::chrono::steady_clock::now() + watchdog_time;
  loop_->restart();
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      FAIL("gave up waiting for " << what << ", after these events:\n" << event_log());
    loop_->run_one_for(Millis{20});
  }
}

Result<void> RealHost::start(const RoomId& room) {
  return complete<void>([&](auto done) { host_->start(room, done); });
}

Result<void> RealHost::retire(const RoomId& room, RetireMode mode) {
  return complete<void>([&](auto done) { host_->retire(room, mode, done); });
}

RoomStatus RealHost::status(const RoomId& room) {
  return must(complete<RoomStatus>([&](auto done) { host_->status(room, done); }));
}

Result<ToolList> RealHost::tools(const RoomId& room) {
  return complete<ToolList>([&](auto done) { host_->tools(room, done); });
}

Result<ToolResult> RealHost::call(const RoomId& room, std::string tool, std::string arguments) {
  return wait(begin_call(room, std::move(tool), std::move(arguments)));
}

Result<TurnOutcome> RealHost::turn(const RoomId& room, std::string prompt) {
  return wait(begin_turn(room, std::move(prompt)));
}

Pending<ToolResult> RealHost::begin_call(const RoomId& room, std::string tool,
                                         std::string arguments) {
  Pending<ToolResult> pending;
  pending.operation = host_->call(room, {std::move(tool), must(Json::parse(std::move(arguments)))},
                                  pending.handler());
  return pending;
}

Pending<TurnOutcome> RealHost::begin_turn(const RoomId& room, std::string prompt) {
  Pending<TurnOutcome> pending;
  pending.operation = host_->turn(room, {.prompt = {std::move(prompt)}}, pending.handler());
  return pending;
}

std::string RealHost::event_log() const {
  std::string log;
  for (const auto& event : events_)
    log += to_json(event).take() + '\n';
  return log;
}

} // namespace roomhost::test
