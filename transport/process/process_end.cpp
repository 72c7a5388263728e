#include <roomhost/transport/process/process_end.hpp>

#include <roomhost/transport/descriptor.hpp>

#include <fmt/core.h>

#include <cstring>

#include <sys/wait.h>

namespace roomhost {
namespace {

ProcessEnd describe_exit(int status) {
  if (WIFEXITED(status))
    return {{.detail = fmt::format("exited with status {}", WEXITSTATUS(status))}, status == 0};
  const char* name = sigabbrev_np(WTERMSIG(status));
  return {{.detail = name != nullptr ? fmt::format("was killed by SIG{}", name)
                                     : fmt::format("was killed by signal {}", WTERMSIG(status))}};
}

std::string_view sandbox_hint(const ProcessLabel& label) {
  return label.sandboxed ? " in its sandbox (sandbox.read adds folders)" : "";
}

ProcessEnd describe_exec_failure(int error, const ProcessLabel& label) {
  const auto command = fmt::format("the command \"{}\"", label.command);
  if (error == ENOENT || error == ENOTDIR) {
    const bool searched = label.command.find('/') == std::string::npos;
    return could_not_start(fmt::format("{} was not found{}{}", command, searched ? " on PATH" : "",
                                       sandbox_hint(label)),
                           ChannelEnded::Cause::command_not_found);
  }
  if (error == EACCES)
    return could_not_start(command + " is not executable (permission denied)");
  if (error == ENOEXEC)
    return could_not_start(command + " is not executable (not a program, and it has no #! line)");
  return could_not_start(fmt::format("{} cannot be run: {}", command, system_message(error)));
}

ProcessEnd describe_folder_failure(int error, const ProcessLabel& label) {
  return could_not_start(fmt::format("its working folder \"{}\" {}", label.folder,
                                     error == ENOENT
                                         ? fmt::format("does not exist{}", sandbox_hint(label))
                                         : "cannot be entered: " + system_message(error)));
}

ProcessEnd describe_sandbox_failure(int error) {
  if (error == 0)
    return could_not_start(fmt::format("bwrap could not set up its sandbox{}", pointer_to_doctor));
  if (error == ENOENT)
    return could_not_start("its sandbox needs bwrap, which is not on PATH (install bubblewrap)");
  return could_not_start("its sandbox needs bwrap, which cannot be run: " + system_message(error));
}

ProcessEnd describe_report(guard::Report report, const ProcessLabel& label) {
  using Kind = guard::Report::Kind;
  switch (report.kind) {
  case Kind::exited:
    return describe_exit(report.value);
  case Kind::folder_failed:
    return describe_folder_failure(report.value, label);
  case Kind::interpreter_missing:
    return could_not_start(
        fmt::format("the interpreter that the command \"{}\" names was not found{}", label.command,
                    sandbox_hint(label)));
  case Kind::sandbox_failed:
    return describe_sandbox_failure(report.value);
  case Kind::forward_failed:
    return could_not_start("no port of its sandbox can be forwarded: " +
                           system_message(report.value));
  case Kind::unguardable:
    return could_not_start("its processes could not be watched, which takes a /proc that lists "
                           "children (CONFIG_PROC_CHILDREN)");
  case Kind::empty:
    return could_not_start("its guard was told to stop");
  default:
    return describe_exec_failure(report.value, label);
  }
}

} // namespace

ProcessEnd could_not_start(const std::string& why, ChannelEnded::Cause cause) {
  return {{cause, "could not be started: " + why}};
}

ProcessEnd describe_end(guard::Report report, const ProcessLabel& label) {
  auto end = describe_report(report, label);
  end.reason.retryable = report.kind != guard::Report::Kind::exited && is_shortage(report.value);
  return end;
}

} // namespace roomhost
