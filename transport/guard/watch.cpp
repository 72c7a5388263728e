#include <roomhost/transport/guard/watch.hpp>

#include <roomhost/transport/guard/child.hpp>
#include <roomhost/transport/guard/descendants.hpp>
#include <roomhost/transport/guard/meter.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

namespace roomhost::guard {
namespace {

constexpr auto never = Clock::time_point::max();
/// A sweep misses what is forked during it, so killing goes on until nothing is left.
constexpr std::chrono::milliseconds between_kills{20};

void report(Report news) {
  send(control_descriptor, &news, sizeof news, MSG_NOSIGNAL);
}

/// Blocks every signal, and makes the two that mean something readable.
Descriptor take_signals() {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  // If it were ignored, children would be reaped with their status unseen.
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  return Descriptor{signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
}

class Watch {
public:
  void run() {
    for (;;) {
      wait();
      read_signals();
      read_commands();
      const auto now = Clock::now();
      killing_ = killing_ || now >= std::min(kill_at_, lease_until_);
      killing_ = killing_ || (now >= meter_.due() && !meter_.measure());
      if ((launched_ || killing_) && !reap())
        return;
      if (killing_) {
        kill_descendants(child_.id());
      } else if (now >= terminate_at_) {
        terminate_at_ = never;
        signal_descendants({SIGTERM, SIGCONT});
      }
    }
  }

private:
  void wait() const {
    using std::chrono::milliseconds;
    const auto next = std::min({terminate_at_, kill_at_, lease_until_, meter_.due()});
    const auto left =
        killing_ ? between_kills : std::chrono::ceil<milliseconds>(next - Clock::now());
    const auto timeout = std::clamp<milliseconds>(left, {}, std::chrono::hours{24});
    std::array<pollfd, 3> sources{{{signals_.get(), POLLIN, 0},
                                   {control_descriptor, POLLIN, 0},
                                   {lease_alarm_.get(), POLLIN, 0}}};
    poll(sources.data(), killing_ ? 1 : sources.size(), static_cast<int>(timeout.count()));
  }

  /// `poll`'s own timeout stands still while the machine is suspended.
  void set_lease(Clock::time_point until) {
    lease_until_ = until;
    if (!lease_alarm_)
      lease_alarm_ = Descriptor{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)};
    const auto seconds = std::chrono::floor<std::chrono::seconds>(until.time_since_epoch());
    const itimerspec due{{}, {seconds.count(), (until.time_since_epoch() - seconds).count()}};
    timerfd_settime(lease_alarm_.get(), TFD_TIMER_ABSTIME, &due, nullptr);
  }

  void read_signals() {
    signalfd_siginfo signal{};
    while (read(signals_.get(), &signal, sizeof signal) > 0)
      killing_ = killing_ || signal.ssi_signo == SIGTERM;
  }

  void read_commands() {
    std::array<char, 4096> piece{};
    ssize_t size = 0;
    while ((size = recv(control_descriptor, piece.data(), piece.size(), MSG_DONTWAIT)) > 0)
      input_.append(piece.data(), size);
    killing_ = killing_ || size == 0 || errno != EAGAIN;
    while (!killing_ && take_command()) {
    }
  }

  /// Obeys the next command, if all of it has come.
  bool take_command() {
    Command command{};
    if (input_.size() < sizeof command)
      return false;
    std::memcpy(&command, input_.data(), sizeof command);
    const bool has_body =
        command.kind == Command::Kind::sandbox || command.kind == Command::Kind::launch;
    const std::size_t body_size = has_body ? command.value : 0;
    if (input_.size() - sizeof command < body_size)
      return false;
    obey(command, input_.substr(sizeof command, body_size));
    input_.erase(0, sizeof command + body_size);
    return true;
  }

  void obey(Command command, const std::string& body) {
    const Clock::time_point time{Clock::duration{command.value}};
    switch (command.kind) {
    case Command::Kind::sandbox:
      sandbox_ = body;
      break;
    case Command::Kind::launch:
      if (Clock::now() < lease_until_)
        launch(body);
      else
        killing_ = true;
      break;
    case Command::Kind::terminate_at:
      terminate_at_ = std::min(terminate_at_, time);
      break;
    case Command::Kind::kill_at:
      kill_at_ = std::min(kill_at_, time);
      break;
    case Command::Kind::lease_until:
      set_lease(time);
      break;
    case Command::Kind::measure_memory:
      limits().memory_bytes = command.value;
      break;
    case Command::Kind::measure_processes:
      limits().processes = command.value;
      break;
    }
  }

  Use& limits() { return limits_ ? *limits_ : limits_.emplace(); }

  void launch(const std::string& program) {
    launched_ = true;
    auto folders = limits_ ? meter_.start(*limits_, !sandbox_.empty()) : Descriptor{};
    if (!signals_ || !can_see_descendants())
      report({Report::Kind::unguardable});
    else if (const auto failure = child_.start(sandbox_, program, std::move(folders)))
      report(*failure);
    // From here on the streams end when the tree lets go of them.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      close(stream);
    forwarding_ = {};
  }

  /// Whether any child is left. Orphans become children of a subreaper, so none means no tree.
  bool reap() {
    for (int status = 0;;) {
      const pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);
      if (ended <= 0)
        return ended == 0;
      if (ended == child_.id())
        report(std::exchange(child_, {}).ending(status));
    }
  }

  /// First, before anything else can get its number.
  Descriptor forwarding_{fcntl(forward_descriptor, F_GETFD) < 0 ? -1 : forward_descriptor};
  Descriptor signals_ = take_signals();
  Descriptor lease_alarm_;
  std::string input_;
  std::string sandbox_;
  Child child_;
  /// Set if the tree is to be measured.
  std::optional<Use> limits_;
  Meter meter_;
  Clock::time_point terminate_at_ = never;
  Clock::time_point kill_at_ = never;
  Clock::time_point lease_until_ = never;
  bool launched_ = false;
  bool killing_ = false;
};

} // namespace

void watch() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A guard that someone has stopped must still notice that roomhost is gone.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  Watch{}.run();
  report({Report::Kind::empty});
}

} // namespace roomhost::guard
