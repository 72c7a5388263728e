// Two rooms, each with a real agent, real MCP servers and a token of its own. Run it with
// `./dev demo`. Each line that starts with "ok" was checked, and a false one ends the demo.
// kill.mjs is its last part.
#include "stage.hpp"

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <fmt/core.h>
#include <sys/prctl.h>

#include <random>

namespace demo {
namespace {

using namespace roomhost;

void claim(bool holds, const std::string& what) {
  if (!holds)
    throw std::runtime_error{"it is not true that " + what};
  fmt::print("  ok  {}\n", what);
}

template <class T>
T value_of(Result<T> result) {
  if (!result)
    throw std::runtime_error{result.error().message()};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

HostOptions host_options(const Scratch& scratch) {
  auto env = current_environment();
  env["PATH"].insert(0, CHECKOUT "/node_modules/.bin:");
  env["ROOMHOST_PREFIX"] = CHECKOUT "/build/data/roomhost";
  return {.state_dir = scratch / "state", .environment = env};
}

bool machine_allows_sandboxes() {
  return std::system("bwrap --unshare-all --ro-bind / / --proc /proc true 2>/dev/null") == 0;
}

class Demo {
public:
  void run();

private:
  ResolvedServers resolve(const ResolveRequest& request);
  void put_room(const std::string& room, const Budget& budget = {});
  void show(const Event& event);
  std::string ask(const std::string& room, const std::string& prompt);
  void check_identity(const std::string& room);
  bool holds_token(const std::string& text) const;
  void check_secrecy();
  void check_seal();
  void check_budget();

  /// The host never blocks. To read like a story, the demo runs the loop until each answer comes.
  template <class T, class Begin>
  T wait_for(Begin begin) {
    std::optional<Result<T>> result;
    begin([&](Result<T> given) { result = std::move(given); });
    const auto work = boost::asio::make_work_guard(loop_);
    for (loop_.restart(); !result;)
      loop_.run_one();
    loop_.poll(); // The events that came with it.
    return value_of(std::move(*result));
  }

  bool sealed_ = machine_allows_sandboxes();
  std::string model_key_ = "the-model-key-of-the-demo";
  Scratch scratch_;
  LocalServer model_{"scripted-model.mjs", "0"};
  LocalServer crm_{"crm-server.mjs", scratch_ / "tokens"};
  /// Every token that each room was given, oldest first.
  std::map<std::string, std::vector<std::string>> tokens_;
  CallbackResolver resolver_ = std::make_shared<const ResolverFunction>(
      [this](const ResolveRequest& request, const std::stop_token&,
             const Handler<ResolvedServers>& done) { done(resolve(request)); });
  std::string event_log_;
  boost::asio::io_context loop_{1};
  Host host_{loop_, host_options(scratch_)};
};

/// Asked each time that a room starts. It issues a new token, which replaces the last at the CRM.
ResolvedServers Demo::resolve(const ResolveRequest& request) {
  std::random_device random;
  const auto token =
      fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  write_file(scratch_ / "tokens" / request.room.value, token);
  tokens_[request.room.value].push_back(token);
  fmt::print("      {:5}  the resolver issues a token for generation {}\n", request.room.value,
             request.generation.value);
  return {{
      {"files", StdioServer{"mcp-server-filesystem", {request.workspace}}},
      {"crm", HttpServer{crm_.url() + "/mcp", {{"Authorization", "Bearer " + token}}}},
  }};
}

void Demo::put_room(const std::string& room, const Budget& budget) {
  auto settings = std::make_shared<RoomSettings>();
  const ProviderSpec provider{ProviderApi::openai_chat, model_key_, model_.url() + "/v1"};
  settings->agent = AgentSpec{.model = "scripted", .provider = provider};
  settings->budget = budget;
  if (sealed_)
    settings->sandbox = SandboxSpec{.network = false};
  settings->limits.start_timeout = std::chrono::minutes{2};
  settings->resolver = resolver_;
  value_of(host_.put({room}, {scratch_ / room, settings}));
}

void Demo::show(const Event& event) {
  event_log_ += to_json(event).take();
  const auto line = [&](const std::string& text) {
    fmt::print("      {:5}  {}\n", event.room.value, text);
  };
  if (const auto* room = std::get_if<event::RoomChanged>(&event.body))
    line(fmt::format("is {}", name_of(room->state)));
  else if (const auto* server = std::get_if<event::ServerChanged>(&event.body);
           server != nullptr && server->state == ServerState::ready)
    line("has connected to " + server->server);
  else if (const auto* call = std::get_if<event::CallStarted>(&event.body))
    line("calls " + call->tool);
}

std::string Demo::ask(const std::string& room, const std::string& prompt) {
  fmt::print("      {:5}  > {}\n", room, prompt);
  const auto outcome =
      wait_for<TurnOutcome>([&](auto done) { host_.turn({room}, {.prompt = {prompt}}, done); });
  if (outcome.error)
    throw std::runtime_error{outcome.error->message()};
  fmt::print("      {:5}  < {}\n", room, outcome.text.substr(0, outcome.text.find('\n')));
  return outcome.text;
}

void Demo::check_identity(const std::string& room) {
  const auto answer = ask(room, "CALL whoami");
  const auto fingerprint = sha256_hex(tokens_[room].back()).substr(0, 8);
  claim(answer.ends_with(fmt::format("room {}, token fingerprint {}", room, fingerprint)),
        fmt::format("the CRM saw token {} of room {}", tokens_[room].size(), room));
}

bool Demo::holds_token(const std::string& text) const {
  for (const auto& [room, tokens] : tokens_)
    for (const auto& token : tokens)
      if (text.find(token) != std::string::npos)
        return true;
  return text.find(model_key_) != std::string::npos;
}

void Demo::check_secrecy() {
  std::string processes;
  for (const auto pid : descendants())
    for (const auto* part : {"environ", "cmdline"})
      processes += read_file(fmt::format("/proc/{}/{}", pid, part));
  claim(processes.find("--mode") != std::string::npos && !holds_token(processes),
        "no token, nor the model's key, is in any process's environment or arguments");
  std::string files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{scratch_ / "state"})
    files += entry.is_regular_file() ? read_file(entry) : "";
  claim(!holds_token(files + event_log_), "none of them is in an event or in the state folder");
}

void Demo::check_seal() {
  if (!sealed_)
    return fmt::print(
        "  --  The rooms are NOT sealed: this machine refuses bubblewrap's sandboxes.\n"
        "      `roomhost doctor` names the cure.\n");
  const auto shell = [this](const std::string& command) {
    return ask("beta", "CALL bash " + JsonObject{}.add("command", command).take());
  };
  const auto port = crm_.url().substr(crm_.url().rfind(':') + 1);
  claim(shell("/bin/bash -c 'echo >/dev/tcp/127.0.0.1/" + port + "'").find("refused") !=
            std::string::npos,
        "beta's shell has no network, not even to the CRM");
  claim(shell("cat ../alpha/notes.txt").find("No such file") != std::string::npos,
        "beta's shell cannot see alpha's notes");
}

void Demo::check_budget() {
  const auto used = wait_for<Usage>([&](auto done) { host_.usage({"beta"}, done); }).tokens();
  put_room("beta", {.room_tokens = used});
  const auto refusal = wait_for<Errc>([&](auto done) {
    host_.turn({"beta"}, {.prompt = {"One more."}}, [done](const Result<TurnOutcome>& outcome) {
      done(outcome ? Errc{} : outcome.error().code);
    });
  });
  claim(used > 0 && refusal == Errc::budget_exceeded,
        fmt::format("beta has used {} tokens, and with that as its budget takes no turn", used));
}

void Demo::run() {
  const auto own_servers = descendants().size();
  const auto show_all = [this](const std::vector<Event>& events,
                               const std::function<void()>& more) {
    for (const auto& event : events)
      show(event);
    more();
  };
  host_.watch({.on_events = show_all}, [](const Result<void>&) {});

  fmt::print("\n1. Two rooms start at their first prompts, and each agent reads its own notes.\n");
  write_file(scratch_ / "alpha/notes.txt",
             "Ship the importer on Friday.\nAsk about the invoice.\n");
  write_file(scratch_ / "beta/notes.txt", "Renew the certificate.\n");
  put_room("alpha");
  put_room("beta");
  claim(ask("alpha", "Summarise notes.txt").ends_with("on Friday."), "alpha read alpha's notes");
  claim(ask("beta", "Summarise notes.txt").ends_with("certificate."), "beta read beta's notes");

  fmt::print("\n2. Each room reaches the CRM with its own token, which its agent never holds.\n");
  check_identity("alpha");
  check_identity("beta");
  check_secrecy();

  fmt::print("\n3. Alpha is retired, and comes back with a new token and its conversation.\n");
  wait_for<void>([&](auto done) { host_.retire({"alpha"}, RetireMode::now, done); });
  claim(ask("alpha", "HISTORY") == "HISTORY: Summarise notes.txt | CALL whoami",
        "alpha's new agent has the conversation so far");
  check_identity("alpha");
  check_identity("beta");
  claim(tokens_["alpha"].size() == 2 && tokens_["beta"].size() == 1,
        "alpha's token was rotated, and beta was not disturbed");

  fmt::print("\n4. A sealed room reaches only its model, and only within its budget.\n");
  check_seal();
  check_budget();

  fmt::print("\n5. The host shuts down.\n");
  const auto running = descendants().size() - own_servers;
  wait_for<void>([&](auto done) { host_.shutdown(Millis{0}, done); });
  claim(running > 0 && descendants().size() == own_servers,
        fmt::format("the rooms had {} processes, and none is left", running));
}

} // namespace
} // namespace demo

int main() try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  // A process that escaped would become this one's child, and be counted.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fmt::print(
      "roomhost demo: two rooms, each with a real OMP agent, the real filesystem MCP server\n"
      "and a small CRM server that wants a token. The model is scripted: it follows fixed\n"
      "rules, so no key and no network are needed.\n");
  demo::Demo{}.run();
} catch (const std::exception& error) {
  fmt::print(stderr, "\nThe demo failed: {}\n", error.what());
  return 1;
}
