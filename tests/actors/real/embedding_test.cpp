// A host as another program holds it. These cases make their own, so they carry [embedded].
#include "actors/real/fault_server.hpp"

#include <roomhost/actors.hpp>
#include <roomhost/actors/facade/engine.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <map>

namespace roomhost::test {
namespace {

namespace asio = boost::asio;
using asio::use_awaitable;
using asio::use_future;

/// A room with a real server, `peer`, and a function, `desk__wait`, that is never done.
struct Embedder {
  Embedder() = default;
  Embedder(const Embedder&) = delete;
  Embedder& operator=(const Embedder&) = delete;
  ~Embedder() { CHECK(leftover_processes().empty()); }

  RoomSettings settings() {
    const auto wait = [this](const FunctionCall&, const std::stop_token&, Handler<Json> done) {
      unanswered.push_back(std::move(done));
      if (unanswered.size() == 1)
        waiting.set_value();
    };
    const auto script = source_path("tests/peers/fault-server.mjs");
    auto made = settings_with({{"peer", StdioServer{"node", {script, "--journal", "journal"}}}});
    made.own_servers = {function_server("desk", {{.name = "wait", .run = wait}})};
    return made;
  }

  template <class AnyHost>
  void put(AnyHost& host) {
    must(host.put(room, dir / "room", settings()));
  }

  const TempDir dir;
  const RoomId room{"room"};
  const CallRequest say{"peer__say", *Json::parse(R"({"text":"hello"})")};
  const CallRequest wait{"desk__wait"};
  std::vector<Handler<Json>> unanswered;
  std::promise<void> waiting;
};

TEST_CASE_METHOD(Embedder, "each operation can be a future", "[embedded]") {
  Host host;
  put(host);
  must(host.start(room, use_future).get());
  CHECK(must(host.status(room, use_future).get()).state == RoomState::live);
  CHECK_FALSE(must(host.tools(room, use_future).get())->empty());
  CHECK(text_of(must(host.call(room, say, asio::deferred)(use_future).get())) == "hello");
  CHECK(must(host.messages(room, use_future).get()).text() == "[]");
  must_fail(host.turn(room, {{"no agent"}}, use_future).get(), Errc::invalid_request);
  must_fail(host.cancel_turn(room, {}, use_future).get(), Errc::not_found);
  must_fail(host.answer(room, {1}, "yes", use_future).get(), Errc::not_found);
  must_fail(host.open_authorization_url(room, "no URL", use_future).get(), Errc::invalid_request);
  must(host.retire(room, RetireMode::now, use_future).get());
  must(host.reset(room, use_future).get());
  auto watched = host.watch({.room = room}, use_future);
  must(host.remove(room, use_future).get());
  must(watched.get());
  must(host.shutdown(Millis{0}, use_future).get());
}

TEST_CASE_METHOD(Embedder, "a callback keeps its executor and its slot", "[embedded][T3]") {
  asio::io_context mine;
  asio::cancellation_signal signal;
  std::optional<Result<ToolResult>> outcome;
  Host host;
  put(host);
  const auto take = [&](Result<ToolResult> result) {
    CHECK(mine.get_executor().running_in_this_thread());
    outcome = std::move(result);
  };
  host.call(room, wait,
            asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(mine, take)));
  waiting.get_future().wait();

  signal.emit(asio::cancellation_type::total);
  CHECK(must(host.status(room, use_future).get()).pending_calls == 1);
  signal.emit(asio::cancellation_type::terminal);
  mine.run();
  REQUIRE(outcome);
  must_fail(*outcome, Errc::cancelled);
  CHECK(must(host.status(room, use_future).get()).pending_calls == 0);
}

TEST_CASE_METHOD(Embedder, "a coroutine's cancellation reaches its call", "[embedded][T3]") {
  asio::io_context mine;
  asio::cancellation_signal signal;
  Host host;
  put(host);
  auto outcome = asio::co_spawn(mine, host.call(room, wait, use_awaitable),
                                asio::bind_cancellation_slot(signal.slot(), use_future));
  mine.poll();
  waiting.get_future().wait();

  signal.emit(asio::cancellation_type::terminal);
  mine.run();
  must_fail(outcome.get(), Errc::cancelled);
}

TEST_CASE_METHOD(Embedder, "a reader loses no event to a cancel and learns of the end",
                 "[embedded]") {
  std::optional<Host> host{std::in_place};
  put(*host);
  EventReader events{*host, room};
  asio::cancellation_signal signal;
  auto given_up = events.next(asio::bind_cancellation_slot(signal.slot(), use_future));
  signal.emit(asio::cancellation_type::terminal);
  must_fail(given_up.get(), Errc::cancelled);

  must(host->start(room, use_future).get());
  must(host->remove(room, use_future).get());
  std::vector<RoomState> states;
  EventId expected;
  while (const auto event = events.next(use_future).get()) {
    CHECK(event->id == ++expected);
    if (const auto* changed = std::get_if<event::RoomChanged>(&event->body))
      states.push_back(changed->state);
  }
  CHECK(states ==
        std::vector{RoomState::starting, RoomState::live, RoomState::retiring, RoomState::idle});

  EventReader of_no_room{*host, room};
  must_fail(of_no_room.next(use_future).get(), Errc::not_found);
  host.reset();
  must_fail(events.next(use_future).get(), Errc::unavailable);
}

TEST_CASE_METHOD(Embedder, "destroying a host retires its rooms and completes all",
                 "[embedded][P1]") {
  std::optional<Host> host{std::in_place};
  put(*host);
  auto pending = host->call(room, wait, use_future);
  std::future<Result<void>> begun_meanwhile;
  auto* const dying = &*host;
  const auto watch =
      host->watch({}, [&](const auto&) { begun_meanwhile = dying->start(room, use_future); });
  waiting.get_future().wait();
  CHECK(leftover_processes().size() == 2);

  host.reset();
  CHECK(leftover_processes().empty());
  must_fail(pending.get(), Errc::generation_retired);
  must_fail(begun_meanwhile.get(), Errc::unavailable);
  watch.cancel();
  unanswered.at(0)(text_result("to no one"));
}

TEST_CASE_METHOD(Embedder, "a handler may destroy its own host", "[embedded][P1]") {
  auto host = std::make_unique<Host>();
  put(*host);
  const auto destroyed = std::make_shared<std::promise<bool>>();
  auto started = destroyed->get_future();
  host->start(room, [&host, destroyed](const Result<void>& result) {
    host.reset();
    destroyed->set_value(static_cast<bool>(result));
  });
  CHECK(started.get());
}

asio::awaitable<std::string> say_in_own_host(Embedder& embedder, asio::io_context& loop) {
  Host host{loop, HostOptions{}};
  embedder.put(host);
  const auto answer = co_await host.call(embedder.room, embedder.say, use_awaitable);
  for (int i = 0; i < 5; ++i)
    host.status(embedder.room, nullptr);
  co_return text_of(must(answer));
}

TEST_CASE_METHOD(Embedder, "a coroutine may own a host on its own loop", "[embedded][P1]") {
  asio::io_context loop{1};
  auto said = asio::co_spawn(loop, say_in_own_host(*this, loop), use_future);
  loop.run();
  CHECK(said.get() == "hello");
}

TEST_CASE("a host leaves the program's loop ready or stopped as it was", "[embedded]") {
  const bool stopped = GENERATE(false, true);
  asio::io_context loop;
  if (stopped)
    loop.stop();
  { const Host host{loop, {}}; }
  CHECK(loop.stopped() == stopped);
}

TEST_CASE_METHOD(Embedder, "what a program's handler throws under a dying host is not lost",
                 "[embedded][P1]") {
  asio::io_context loop;
  {
    Host host{loop, {}};
    put(host);
    host.start(room, nullptr);
    asio::post(loop, [] { throw std::runtime_error{"the program's own"}; });
  }
  CHECK_THROWS_WITH(loop.run(), "the program's own");
}

TEST_CASE_METHOD(Embedder, "a put after a shutdown is refused", "[embedded]") {
  Host host;
  host.shutdown(Millis{0}, nullptr);
  must_fail(host.put(room, dir / "room", settings()), Errc::unavailable);

  caf::actor_system_config config;
  caf::actor_system system{config};
  ActorHost actors{system};
  caf::scoped_actor {
    system
    } -> request(actors.handle(), caf::infinite, msg::Shutdown{})
        .receive([](const Result<void>& closed) { must(closed); },
                 [](const caf::error&) { FAIL("the host did not answer"); });
  must_fail(actors.put(room, dir / "room", settings()), Errc::unavailable);
}

TEST_CASE_METHOD(Embedder, "a reader may skip an event and may follow a room that is made again",
                 "[embedded]") {
  Host host;
  put(host);
  must(host.start(room, use_future).get());
  host.remove(room, nullptr);
  put(host);
  EventReader events{host, room};
  events.next(nullptr);
  must(host.start(room, use_future).get());
  CHECK(std::holds_alternative<event::ServerChanged>(must(events.next(use_future).get()).body));
}

TEST_CASE_METHOD(Embedder, "a part of a result outlives the result and the host", "[embedded]") {
  std::optional<Host> host{std::in_place};
  put(*host);
  const auto content = host->call(room, say, use_future).get()->result["content"];
  const auto block = host->call(room, say, use_future).get()->result["content"].elements().at(0);
  host.reset();
  CHECK(content.elements().at(0)["text"].string() == "hello");
  CHECK(block["text"].string() == "hello");
}

TEST_CASE_METHOD(Embedder, "a new host sweeps what a killed one left", "[embedded][N2]") {
  const auto key = dir.write("state/rooms/gone/agent/models.yml", "key");
  const bool sweeps = GENERATE(true, false);
  asio::io_context loop;
  const Host host{loop, {.state_dir = dir / "state", .sweep_overlays = sweeps}};
  loop.run();
  CHECK(exists(key) != sweeps);
}

/// Sends stdout and stderr to a file while it lives.
class CapturedOutput {
public:
  explicit CapturedOutput(const std::filesystem::path& file) {
    std::fflush(nullptr);
    const int capture = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      saved_[stream] = dup(stream);
      dup2(capture, stream);
    }
    close(capture);
  }
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() {
    std::fflush(nullptr);
    for (const auto& [stream, saved] : saved_) {
      dup2(saved, stream);
      close(saved);
    }
  }

private:
  std::map<int, int> saved_;
};

/// What belongs to the program as a whole, or to the thread that makes a host.
struct ProgramState {
  ProgramState() {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    for (int signal = 1; signal <= SIGSYS; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      handlers.push_back(reinterpret_cast<std::uintptr_t>(action.sa_handler));
      blocked.push_back(sigismember(&mask, signal));
    }
  }
  bool operator==(const ProgramState&) const = default;

  std::vector<std::uintptr_t> handlers;
  std::vector<int> blocked;
  const caf::logger* logger = caf::logger::current_logger();
  std::terminate_handler on_terminate = std::get_terminate();
};

/// For each thread of this process, whether it takes SIGTERM.
std::map<std::string, bool> threads_now() {
  std::map<std::string, bool> threads;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task"}) {
    const auto status = read_file(thread.path() / "status");
    if (const auto at = status.find("SigBlk:"); at != std::string::npos)
      threads[thread.path().filename()] =
          (std::stoull(status.substr(at + 7), nullptr, 16) >> (SIGTERM - 1)) % 2 == 0;
  }
  return threads;
}

TEST_CASE_METHOD(Embedder, "a host takes no signal and no logger and prints nothing",
                 "[embedded]") {
  caf::actor_system_config config;
  const caf::actor_system programs_own{config};
  const ProgramState before;
  REQUIRE(before.logger != nullptr);
  const auto programs_threads = threads_now();
  std::map<std::string, bool> hosts_threads;
  std::optional<ProgramState> during;
  std::optional<Result<ToolResult>> crash;
  {
    const CapturedOutput captured{dir / "output"};
    Host host;
    put(host);
    crash =
        host.call(room, {"peer__drop", *Json::parse(R"({"stderr":"noise"})")}, use_future).get();
    during.emplace();
    hosts_threads = threads_now();
  }

  CHECK_THAT(must_fail(*crash, Errc::server_failed).detail, Catch::Contains("noise"));
  CHECK(read_file(dir / "output").empty());
  std::erase_if(hosts_threads,
                [&](const auto& each) { return programs_threads.contains(each.first); });
  CHECK(hosts_threads.size() >= 2);
  for (const auto& [thread, takes_sigterm] : hosts_threads)
    CHECK_FALSE(takes_sigterm);
  CHECK(*during == before);
  CHECK(ProgramState{} == before);
}

TEST_CASE_METHOD(Embedder, "many threads share a host", "[embedded][T1]") {
  constexpr int threads = 4;
  constexpr int calls = 100;
  caf::actor_system_config config;
  caf::actor_system system{config.set("scheduler.max-threads", threads)};
  Host host{make_engine({}, nullptr, GENERATE(false, true) ? &system : nullptr)};
  const auto echo = [](const FunctionCall& call, const auto&, const Handler<Json>& done) {
    done(text_result(call.arguments["n"].text()));
  };
  must(host.put(room, dir / "room",
                settings_with({function_server("desk", {{.name = "echo", .run = echo}})})));

  const auto wrong_answers = [&](int first) {
    int wrong = 0;
    for (int n = first; n < first + calls; ++n) {
      auto call = host.call(room, {"desk__echo", JsonObject{}.add("n", n).json()}, use_future);
      if (n % 10 == 0)
        host.retire(room, RetireMode::now, nullptr);
      const auto answer = call.get();
      wrong += (answer ? result_text(answer->result) == std::to_string(n)
                       : answer.error().code == Errc::generation_retired)
                   ? 0
                   : 1;
    }
    return wrong;
  };
  std::array<std::future<int>, threads> workers;
  for (int i = 0; i < threads; ++i)
    workers.at(i) = std::async(std::launch::async, wrong_answers, i * calls);
  for (auto& worker : workers)
    CHECK(worker.get() == 0);
}

TEST_CASE_METHOD(Embedder, "destroying an actor host leaves no process and no actor",
                 "[embedded][P1]") {
  caf::actor_system_config config;
  caf::actor_system system{config};
  {
    ActorHost host{system};
    must_fail(host.put({"no/id"}, dir / "room", {}), Errc::invalid_config);
    put(host);
    const caf::scoped_actor self{system};
    self->request(host.handle(), caf::infinite, msg::Start{room, {1}})
        .receive([](const Result<void>& started) { must(started); },
                 [](const caf::error&) { FAIL("the host did not answer"); });
    CHECK(leftover_processes().size() == 2);
  }
  CHECK(leftover_processes().empty());
  system.await_all_actors_done();
}

} // namespace
} // namespace roomhost::test
