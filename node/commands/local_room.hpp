#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/node/commands/exit_status.hpp>
#include <roomhost/node/commands/room_config.hpp>
#include <roomhost/node/commands/room_report.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

namespace roomhost {

/// A host with one room, for the length of one command. SIGINT, SIGTERM and a closed stdout retire
/// the room, which ends whatever the command is waiting for.
class LocalRoom {
public:
  struct Reporting {
    RoomReport::Failures failures;
    /// Prints every event on stdout, as a line of JSON.
    bool events = false;
  };

  LocalRoom(const RoomConfig& setup, Reporting reporting);

  /// Makes the room, and starts nothing.
  Result<void> open(const RoomConfig& setup);

  boost::asio::io_context& loop() { return loop_; }
  Console& console() { return console_; }
  Host& host() { return host_; }
  const RoomId& id() const { return id_; }
  bool interrupted() const { return interruption_.has_value(); }

  void run_until(const std::function<bool()>& condition);

  /// Runs the loop until the operation that `ask` begins has called the handler it was given.
  template <class T, class Ask>
  Result<T> wait(Ask ask) {
    std::optional<Result<T>> outcome;
    ask([&outcome](Result<T> result) { outcome = std::move(result); });
    run_until([&] { return outcome.has_value(); });
    return std::move(*outcome);
  }

  /// Calls `more` once stdout's reader is not too far behind.
  void pace(std::function<void()> more);

  /// Reports the command's outcome, closes the room, and waits until all output is written.
  ExitStatus finish(const Result<void>& outcome);

private:
  void watch_events();
  void watch_signals();
  void interrupt(std::string cause);
  ExitStatus report(const Error& error);

  boost::asio::io_context loop_{1};
  boost::asio::signal_set signals_;
  Console console_;
  RoomReport report_;
  bool prints_events_;
  Operation watch_;
  bool watching_ = false;
  bool finishing_ = false;
  std::optional<Error> interruption_;
  RoomId id_;
  /// Last, because it runs the loop as it goes.
  Host host_;
};

/// Checks the settings, and runs `command` in a room made from them.
ExitStatus with_local_room(const Result<RoomConfig>& setup, LocalRoom::Reporting reporting,
                           const std::function<ExitStatus(LocalRoom&)>& command);

} // namespace roomhost
