#include <roomhost/node/commands/local_room.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>

#include <fmt/core.h>

#include <csignal>

namespace roomhost {
namespace {

/// How much may wait for stdout's reader before events are left with the room.
constexpr std::size_t stdout_backlog_bytes = 16 * mib;

std::string login_advice(const std::string& server) {
  const bool needs_no_quotes = RoomId{server}.valid();
  return fmt::format("run `roomhost login {}` with the same config, workspace and state",
                     needs_no_quotes ? server : "SERVER");
}

HostOptions local_host_options(boost::asio::io_context& loop, const RoomConfig& setup) {
  auto environment = setup.environment;
  auto sign_ins = std::make_shared<SignIns>(loop, setup.state_dir, environment,
                                            SignInOptions{.advice = login_advice});
  return {.state_dir = setup.state_dir,
          .environment = std::move(environment),
          .sign_ins = std::move(sign_ins),
          .sweep_overlays = setup.settings.agent.has_value()};
}

} // namespace

LocalRoom::LocalRoom(const RoomConfig& setup, Reporting reporting)
    : signals_{loop_, SIGINT, SIGTERM}, console_{loop_, setup.environment},
      report_{console_, reporting.failures}, prints_events_{reporting.events},
      id_{room_of(setup.workspace)}, host_{loop_, local_host_options(loop_, setup)} {
  watch_signals();
  console_.out().when_broken([this] { interrupt("stdout was closed"); });
}

Result<void> LocalRoom::open(const RoomConfig& setup) {
  auto made = host_.put(id_, {setup.workspace, std::make_shared<RoomSettings>(setup.settings)});
  if (made)
    watch_events();
  return made;
}

void LocalRoom::run_until(const std::function<bool()>& condition) {
  while (!condition())
    loop_.run_one();
}

void LocalRoom::pace(std::function<void()> more) {
  console_.out().when_below(stdout_backlog_bytes, std::move(more));
}

ExitStatus LocalRoom::finish(const Result<void>& outcome) {
  finishing_ = true;
  auto status = outcome ? ExitStatus::done : report(interruption_.value_or(outcome.error()));
  const auto closed = wait<void>([&](auto done) { host_.shutdown(Millis{0}, done); });
  if (!closed) {
    status = report(closed.error());
    watch_.cancel(); // A stuck room's events never end.
  }
  const auto& out = console_.out();
  run_until([&] { return !watching_ && out.backlog() == 0; });
  if (status == ExitStatus::done && out.failure())
    status = report(*interruption_);
  console_.clear_status();
  run_until([&] { return console_.err().backlog() == 0; });
  signals_.cancel();
  return status;
}

void LocalRoom::watch_events() {
  const auto show = [this](const std::vector<Event>& events, std::function<void()> more) {
    for (const auto& event : events) {
      if (prints_events_)
        console_.print(to_json(event).take() + '\n');
      report_.show(event);
    }
    pace(std::move(more));
  };
  watching_ = true;
  watch_ = host_.watch({.room = id_, .on_events = show},
                       [this](const Result<void>&) { watching_ = false; });
}

void LocalRoom::watch_signals() {
  signals_.async_wait([this](const boost::system::error_code& cancelled, int signal) {
    if (cancelled)
      return;
    interrupt(signal == SIGINT ? "interrupted by SIGINT" : "stopped by SIGTERM");
    console_.out().stop_waiting();
    console_.err().stop_waiting();
    watch_signals();
  });
}

void LocalRoom::interrupt(std::string cause) {
  if (interruption_)
    return;
  if (const auto failure = console_.out().failure(); failure && failure != std::errc::broken_pipe)
    cause = "cannot write to stdout: " + failure.message();
  interruption_ = Error{Errc::cancelled, std::move(cause)};
  if (!finishing_)
    host_.shutdown(Millis{0}, [](const Result<void>&) {});
}

ExitStatus LocalRoom::report(const Error& error) {
  console_.log(error_line(error));
  return exit_status_of(error);
}

ExitStatus with_local_room(const Result<RoomConfig>& setup, LocalRoom::Reporting reporting,
                           const std::function<ExitStatus(LocalRoom&)>& command) {
  if (!setup)
    return fail_with(setup.error());
  LocalRoom room{*setup, reporting};
  const auto opened = room.open(*setup);
  return opened ? command(room) : room.finish(opened);
}

} // namespace roomhost
