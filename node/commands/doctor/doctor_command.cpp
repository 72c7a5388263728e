#include <roomhost/node/commands/commands.hpp>

#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/doctor/machine_checks.hpp>
#include <roomhost/node/commands/doctor/sandbox_check.hpp>
#include <roomhost/node/commands/doctor/trials.hpp>
#include <roomhost/node/commands/local_room.hpp>

#include <fmt/core.h>
#include <unistd.h>

namespace roomhost::doctor {
namespace {

std::string finding_text(const Finding& finding) {
  const auto* verdict = finding.verdict == Verdict::ok        ? "ok"
                        : finding.verdict == Verdict::warning ? "warning"
                                                              : "FAILED";
  auto text =
      fmt::format("{:9}{}: {}\n", verdict, printable(finding.subject), printable(finding.detail));
  if (!finding.remedy.empty())
    text += fmt::format("{:9}to mend: {}\n", "", finding.remedy);
  return text;
}

class Examination {
public:
  Examination(LocalRoom& local, const RoomConfig& setup) : local_{local}, setup_{setup} {}

  std::size_t failures() const { return failures_; }

  bool passes(const Finding& finding) {
    if (!local_.interrupted())
      local_.console().print(finding_text(finding));
    failures_ += finding.verdict == Verdict::failed ? 1 : 0;
    return finding.verdict != Verdict::failed;
  }

  void examine() {
    const auto& settings = setup_.settings;
    if (settings.agent)
      passes(check_agent_program(*settings.agent, setup_.environment));
    const bool has_model =
        settings.agent && passes(check_model_access(settings, setup_.environment));
    // Nothing that was meant to be confined is ever tried outside a sandbox.
    if (!passes(check_sandbox(settings, setup_.environment)))
      return;
    auto trials = server_trials(settings);
    if (has_model)
      trials.push_back(agent_trial(settings));
    run(trials);
    if (failures_ == 0)
      run(joint_trials(settings));
  }

private:
  struct Attempt {
    std::optional<Result<RoomStatus>> started;
    bool closed = false;
  };

  /// They are reported in order. Those that need the workspace's own room take turns with it, and
  /// the others all start at once.
  void run(const std::vector<Trial>& trials) {
    std::vector<Attempt> attempts(trials.size());
    for (std::size_t i = 0; i < trials.size(); ++i)
      if (!may_use_sign_ins(trials[i]))
        begin(trials[i], {fmt::format("doctor-{}-{}", ::getpid(), ++rooms_)}, attempts[i]);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      local_.console().status(fmt::format("trying the {}...", trials[i].subject));
      if (may_use_sign_ins(trials[i]))
        begin(trials[i], local_.id(), attempts[i]);
      local_.run_until([&] { return attempts[i].closed; });
      for (const auto& finding : judge(trials[i], *attempts[i].started, setup_.settings))
        passes(finding);
    }
  }

  /// The room takes no claim, so that it can be tried beside a `run` or a node.
  void begin(const Trial& trial, const RoomId& id, Attempt& attempt) {
    auto& host = local_.host();
    auto settings = std::make_shared<RoomSettings>(trial.settings);
    settings->claims_workspace = false;
    // Removing the workspace's own room would erase its conversation and its sign-ins.
    const auto conclude = [&host, id, own = id == local_.id(),
                           &attempt](Result<RoomStatus> status) {
      attempt.started = std::move(status);
      const Handler<void> closed = [&attempt](const Result<void>&) { attempt.closed = true; };
      if (own)
        host.retire(id, RetireMode::now, closed);
      else
        host.remove(id, closed);
    };
    if (const auto made = host.put(id, {setup_.workspace, std::move(settings)}); !made)
      return conclude(made.error());
    host.start(id, [&host, id, conclude](const Result<void>& live) {
      if (live)
        host.status(id, conclude);
      else
        conclude(live.error());
    });
  }

  LocalRoom& local_;
  const RoomConfig& setup_;
  std::size_t failures_ = 0;
  std::size_t rooms_ = 0;
};

Finding config_fault(const RoomOptions& options, const Error& error) {
  std::error_code ignored;
  const bool is_there = std::filesystem::exists(options.config, ignored);
  return {Verdict::failed, "config", error.detail,
          is_there ? "" : "write one with `roomhost init`, or name yours with --config"};
}

} // namespace
} // namespace roomhost::doctor

namespace roomhost {

ExitStatus doctor_command(const RoomOptions& options) {
  auto setup = load_room(options);
  doctor::Finding config{doctor::Verdict::ok, "config", options.config + " is valid"};
  if (const auto valid = setup ? check_settings(setup->settings) : setup.error(); !valid) {
    config = doctor::config_fault(options, valid.error());
    // A fault in `agent`, such as a key that is not set, need not keep the servers from a trial.
    setup = load_tools_room(options);
  }
  if (!setup) {
    fmt::print("{}", doctor::finding_text(doctor::config_fault(options, setup.error())));
    return ExitStatus::bad_input;
  }
  const auto state = state_folder(options.state, setup->environment, "run");
  if (!state)
    return fail_with(state.error());
  setup->state_dir = *state;

  LocalRoom local{*setup, {}};
  doctor::Examination examination{local, *setup};
  examination.passes(config);
  examination.examine();
  if (local.interrupted())
    return local.finish(Error{Errc::cancelled});
  const auto failures = examination.failures();
  local.console().print(failures == 0 ? "\nready\n" : fmt::format("\n{} to mend\n", failures));
  const auto status = local.finish({});
  return failures == 0 ? status : ExitStatus::failed;
}

} // namespace roomhost
