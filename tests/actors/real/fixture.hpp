#pragma once

#include "support/files.hpp"

#include <roomhost/actors/facade/host.hpp>

#include <catch2/catch.hpp>
#include <sys/types.h>

// A host with real processes, sockets and time, and the means to wait for it.

namespace roomhost::test {

/// This process's environment, with the pinned npm programs and Bun first on `PATH`.
Environment peer_environment();

/// Whether rooms run OMP as npm installs it, and not the fast form that `./dev` has installed.
bool tests_plain_omp();

/// The command lines of all processes below this one, orphans and zombies too, but for `Peer`s.
std::vector<std::string> leftover_processes();

/// A JavaScript server on loopback that lives as long as this object.
class Peer {
public:
  /// Runs `node SCRIPT ARGS`, and waits for the first line on its stdout that holds a URL.
  /// `script` is a path in the checkout, and `env` goes over `peer_environment()`.
  explicit Peer(std::string_view script, std::vector<std::string> args = {},
                const Environment& env = {});
  ~Peer();
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;

  const std::string& url() const { return url_; }

private:
  void stop() const;

  pid_t pid_ = -1;
  int output_ = -1;
  std::string url_;
};

/// The outcome of an operation, once it has one.
template <class T>
class Pending {
public:
  Handler<T> handler() const {
    return [outcome = outcome_](Result<T> result) {
      CHECK_FALSE(outcome->has_value());
      *outcome = std::move(result);
    };
  }
  bool done() const { return outcome_->has_value(); }
  Result<T> take() const { return std::move(outcome_->value()); }

  Operation operation;

private:
  std::shared_ptr<std::optional<Result<T>>> outcome_ = std::make_shared<std::optional<Result<T>>>();
};

/// The value, or a failed test that shows the error.
template <class T>
T must(Result<T> result) {
  if (!result)
    FAIL(result.error().message());
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// The error, or a failed test unless there is one with that code.
template <class T>
Error must_fail(Result<T> result, Errc code) {
  if (result)
    FAIL("it succeeded, but should have failed with " << name_of(code));
  if (result.error().code != code)
    FAIL("it should have failed with " << name_of(code) << ", not " << result.error().message());
  return result.error();
}

/// The text of a result's first piece of content.
std::string text_of(const ToolResult& result);

/// When it goes, it shuts its host down and checks that no process is left.
class RealHost {
public:
  /// `env` goes over `peer_environment()`.
  explicit RealHost(const Environment& env = {});
  ~RealHost();
  RealHost(const RealHost&) = delete;
  RealHost& operator=(const RealHost&) = delete;

  Host& host() { return *host_; }
  boost::asio::io_context& loop() { return *loop_; }
  /// Holds `state/`, `workspaces/ID` and whatever the test writes.
  const TempDir& dir() const { return dir_; }
  std::filesystem::path workspace(const RoomId& room) const;

  /// Creates or replaces a room, in `workspace(id)`.
  RoomId put(std::string id, RoomSettings settings);

  // -- Waiting: each runs the loop, and fails the test if the watchdog runs out -------------------

  /// `condition` may look at files and processes too.
  void run_until(std::string_view what, const std::function<bool()>& condition);

  template <class T>
  Result<T> wait(const Pending<T>& pending) {
    run_until("an operation to complete", [&] { return pending.done(); });
    return pending.take();
  }

  /// Waits for the operation that `ask` begins with the handler that it is given.
  template <class T, class Ask>
  Result<T> complete(Ask ask) {
    Pending<T> pending;
    ask(pending.handler());
    return wait(pending);
  }

  Result<void> start(const RoomId& room);
  Result<void> retire(const RoomId& room, RetireMode mode = RetireMode::now);
  RoomStatus status(const RoomId& room);
  Result<ToolList> tools(const RoomId& room);
  Result<ToolResult> call(const RoomId& room, std::string tool, std::string arguments = "{}");
  Result<TurnOutcome> turn(const RoomId& room, std::string prompt);

  /// Each returns without running the loop.
  Pending<ToolResult> begin_call(const RoomId& room, std::string tool,
                                 std::string arguments = "{}");
  Pending<TurnOutcome> begin_turn(const RoomId& room, std::string prompt);

  // -- Events of all rooms, as far as the loop has run --------------------------------------------

  const std::vector<Event>& events() const { return events_; }
  /// One JSON object a line.
  std::string event_log() const;

  template <class Body>
  std::vector<Body> seen() const {
    std::vector<Body> bodies;
    for (const auto& event : events_)
      if (const auto* body = std::get_if<Body>(&event.body))
        bodies.push_back(*body);
    return bodies;
  }

  /// The first event of that type, past or still to come, that matches.
  template <class Body>
  Body wait_for(const std::function<bool(const Body&)>& matches = nullptr) {
    std::size_t next = 0;
    run_until("an event", [&] {
      for (; next < events_.size(); ++next)
        if (const auto* body = std::get_if<Body>(&events_[next].body))
          if (!matches || matches(*body))
            return true;
      return false;
    });
    return std::get<Body>(events_[next].body);
  }

private:
  TempDir dir_;
  std::vector<Event> events_;
  std::unique_ptr<boost::asio::io_context> loop_;
  std::unique_ptr<Host> host_;
};

} // namespace roomhost::test
