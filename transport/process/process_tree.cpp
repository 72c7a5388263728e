#include <roomhost/transport/process/process_tree.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/process/installed_program.hpp>
#include <roomhost/transport/sandbox/bubblewrap.hpp>

#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include <algorithm>

#include <sys/syscall.h>
#include <sys/wait.h>

namespace roomhost {
namespace {

void append_command(std::string& out, guard::Command command) {
  out.append(reinterpret_cast<const char*>(&command), sizeof command);
}

void append_command(std::string& out, guard::Command::Kind kind, const ProcessSpec& process) {
  const auto body = encode_process(process);
  append_command(out, {kind, std::ssize(body)});
  out += body;
}

/// A NUL ends a field of `encode_process`, so one within a value would begin another.
bool can_be_encoded(const ProcessSpec& process) {
  const auto whole = [](std::string_view text) { return text.find('\0') == std::string::npos; };
  return whole(process.cwd.native()) &&
         std::all_of(process.argv.begin(), process.argv.end(), whole) &&
         std::all_of(process.env.begin(), process.env.end(), [&](const auto& variable) {
           return whole(variable.first) && whole(variable.second);
         });
}

std::string shown_in_label(std::string_view text, const Secrets& secrets) {
  return printable(utf8_prefix(secrets.mask(text), kib));
}

} // namespace

void ProcessTree::start(const std::shared_ptr<Launcher>& launcher, ProcessSpec process,
                        LaunchContext launch_context, const Secrets& secrets) {
  label_ = {process.argv.empty() ? "" : shown_in_label(process.argv.front(), secrets),
            shown_in_label(process.cwd.native(), secrets), launch_context.sandbox.has_value()};
  lease_ = launcher->lease;
  const auto& sandbox = launch_context.sandbox;
  if (!launch_context.forwards.empty() && sandbox && sandbox->restricts_network())
    forwarder_ =
        std::make_shared<Forwarder>(launcher->pool.loop(), std::move(launch_context.forwards));
  on_measured_ = std::move(launch_context.on_measured);
  use_.tree = ++launcher->last_tree;
  const Extras extras{forwarder_ != nullptr, on_measured_ != nullptr};
  launcher->pool.run(
      [launcher, process = std::move(process), launch_context = std::move(launch_context), extras] {
        return prepare(launcher->host_context, process, launch_context, extras);
      },
      [self = shared_from_this()](Result<Prepared> prepared) {
        if (prepared)
          return self->adopt(std::move(*prepared));
        self->fail_to_start(prepared.error());
        self->settle({});
      });
}

Result<ProcessTree::Prepared> ProcessTree::prepare(const HostContext& host_context,
                                                   ProcessSpec process,
                                                   LaunchContext launch_context, Extras extras) {
  if (process.argv.empty())
    return Error{Errc::invalid_config, "it has no command"};
  if (!can_be_encoded(process))
    return Error{Errc::invalid_config, "its command, folder or environment holds a NUL character"};
  if (const auto program = installed_program(process.install_folder, process.argv.front())) {
    process.argv.front() = *program;
    if (launch_context.sandbox)
      launch_context.sandbox->read.push_back(program->parent_path());
  }
  std::string commands;
  if (launch_context.sandbox) {
    const auto sandbox = bubblewrap_process(host_context, process, launch_context, extras.measured);
    if (!sandbox)
      return sandbox.error();
    append_command(commands, guard::Command::Kind::sandbox, *sandbox);
  }
  if (extras.measured) {
    append_command(commands, {guard::Command::Kind::measure_memory,
                              static_cast<std::int64_t>(launch_context.memory_limit)});
    append_command(commands, {guard::Command::Kind::measure_processes,
                              static_cast<std::int64_t>(launch_context.process_limit)});
  }
  append_command(commands, guard::Command::Kind::launch, process);
  auto spawned = spawn_guard(host_context.guard, launch_context.claim.get(), extras.forwards);
  if (!spawned)
    return spawned.error();
  return Prepared{std::move(*spawned), std::move(commands)};
}

void ProcessTree::adopt(Prepared prepared) {
  control_.assign({}, prepared.guard.control.release());
  pidfd_.assign(prepared.guard.pidfd.release());
  read_report();
  if (observer_ == nullptr)
    return abandon();
  if (forwarder_)
    forwarder_->start(
        std::move(prepared.guard.forwarding),
        [self = shared_from_this()](const Error& error) { self->fail_to_start(error); });
  const auto early = std::exchange(unsent_, {});
  if (lease_) {
    renewals_ = lease_->follow([this] { pass_lease_on(); });
    // It goes first, so that the program never runs without it.
    pass_lease_on();
  }
  unsent_ += prepared.commands + early;
  send_commands();
  observer_->on_started(std::move(prepared.guard.pipes));
}

void ProcessTree::pass_lease_on() {
  using guard::Command;
  append_command(unsent_, Command::at(Command::Kind::lease_until, lease_->deadline()));
  send_commands();
}

void ProcessTree::close(ClosePlan plan, Handler<void> done) {
  if (outcome_)
    return done(*outcome_);
  using guard::Command;
  const auto now = guard::Clock::now();
  append_command(unsent_, Command::at(Command::Kind::terminate_at, now + plan.terminate));
  append_command(unsent_, Command::at(Command::Kind::kill_at, now + plan.kill));
  send_commands();

  const auto attempt = attempts_.emplace(attempts_.end(), control_.get_executor(), plan.give_up);
  attempt->async_wait([self = shared_from_this(), attempt, plan, done = std::move(done)](auto) {
    self->attempts_.erase(attempt);
    done(self->outcome_.value_or(
        Error{Errc::close_failed,
              fmt::format("its processes were not seen to end within {} ms", plan.give_up.count()),
              true}));
  });
}

void ProcessTree::abandon() {
  observer_ = nullptr;
  if (!control_.is_open())
    return;
  shutdown(control_.native_handle(), SHUT_WR);
  // Nobody is left to try again, so a guard that was stopped is woken.
  syscall(SYS_pidfd_send_signal, pidfd_.native_handle(), SIGCONT, nullptr, 0);
}

void ProcessTree::send_commands() {
  if (sending_ || unsent_.empty() || !control_.is_open())
    return;
  sending_ = true;
  const auto bytes = std::make_shared<const std::string>(std::exchange(unsent_, {}));
  // A failure means that the guard is gone, which reading finds out.
  boost::asio::async_write(control_, boost::asio::buffer(*bytes),
                           [self = shared_from_this(), bytes](auto, std::size_t) {
                             self->sending_ = false;
                             self->send_commands();
                           });
}

void ProcessTree::read_report() {
  boost::asio::async_read(control_, boost::asio::buffer(&report_, sizeof report_),
                          [self = shared_from_this()](auto error, std::size_t) {
                            if (error)
                              return self->reap();
                            self->take_report();
                            self->read_report();
                          });
}

void ProcessTree::take_report() {
  using Kind = guard::Report::Kind;
  if (report_.kind == Kind::memory_used) {
    use_.memory_bytes = report_.value * guard::memory_unit;
  } else if (report_.kind == Kind::processes_used) {
    use_.processes = report_.value;
    if (on_measured_)
      on_measured_(use_);
  } else {
    seen_empty_ = report_.kind == Kind::empty;
    end(describe_end(report_, label_));
  }
}

void ProcessTree::reap() {
  control_.close();
  renewals_ = nullptr;
  pidfd_.async_wait(
      boost::asio::posix::descriptor_base::wait_read, [self = shared_from_this()](auto) {
        // This finds nothing in a host that ignores SIGCHLD or reaps all children, which is as
        // good.
        siginfo_t status{};
        waitid(P_PIDFD, self->pidfd_.native_handle(), &status, WEXITED | WNOHANG);
        self->pidfd_.close();
        if (self->seen_empty_)
          return self->settle({});
        self->end({{ChannelEnded::Cause::guard_lost, "lost its guard, which was killed"}});
        self->settle(Error{Errc::guard_lost, "its guard was killed, so its processes may live on"});
      });
}

void ProcessTree::fail_to_start(const Error& error) {
  auto failure = could_not_start(error.detail);
  failure.reason.retryable = error.retryable;
  end(std::move(failure));
}

void ProcessTree::end(ProcessEnd end) {
  if (!std::exchange(ended_, true) && observer_ != nullptr)
    observer_->on_ended(std::move(end));
}

void ProcessTree::settle(Result<void> outcome) {
  outcome_ = std::move(outcome);
  if (const auto forwarder = std::exchange(forwarder_, nullptr))
    forwarder->stop();
  if (const auto on_measured = std::exchange(on_measured_, nullptr))
    on_measured({use_.tree});
  if (observer_ != nullptr)
    observer_->on_gone();
  for (auto& attempt : attempts_)
    attempt.cancel();
}

} // namespace roomhost
