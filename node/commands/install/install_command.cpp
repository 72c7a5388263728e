#include <roomhost/node/commands/commands.hpp>

#include <roomhost/agents/install_folder.hpp>
#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/install/recipe.hpp>
#include <roomhost/node/commands/install/step_runner.hpp>
#include <roomhost/node/commands/install/versions.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/system_world.hpp>

#include <fmt/core.h>

namespace roomhost::install {
namespace {

struct Step {
  std::string title;
  std::vector<std::string> argv;
};

Step check_step() {
  return {"trying it", {"node", "check.mjs"}};
}

std::vector<Step> install_steps(const AgentKind& kind) {
  // No package's script is run, so it is the same under every npm. The last step shows
  // whether this Node will do.
  return {{fmt::format("downloading {} with npm", kind.programs),
           {"npm", "install", "--prefix=.", "--global=false", "--ignore-scripts", "--omit=optional",
            "--engine-strict=false", "--no-audit", "--no-fund", "--no-update-notifier",
            "--loglevel=error"}},
          {kind.has_fast_form ? "preparing the fast form" : "linking its program",
           {"node", "prepare.mjs"}},
          check_step()};
}

Result<void> replace_install(const AgentKind& kind, const Versions& versions,
                             const StepRunner& runner) {
  const auto folder = versions.make_folder();
  if (!folder)
    return folder.error();
  if (auto written = Recipe{kind}.write_to(*folder); !written)
    return written;
  const auto steps = install_steps(kind);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    fmt::print(stderr, "[{}/{}] {}\n", i + 1, steps.size(), steps[i].title);
    if (auto done = runner.run(steps[i].argv, *folder); !done)
      return done;
  }
  return versions.switch_to(*folder);
}

/// Returns whether anything had to be done.
Result<bool> bring_up_to_date(const AgentKind& kind, const Versions& versions) {
  const StepRunner runner;
  versions.sweep();
  if (Recipe{kind}.made(versions.link())) {
    const auto works = runner.run(check_step().argv, versions.link());
    if (works)
      return false;
    if (works.error().code == Errc::cancelled)
      return works.error();
  }
  auto replaced = replace_install(kind, versions, runner);
  versions.sweep();
  if (replaced)
    return true;
  replaced.error().detail += "; nothing was changed";
  return replaced.error();
}

} // namespace
} // namespace roomhost::install

namespace roomhost {

ExitStatus install_command(const InstallOptions& options) {
  const auto& kind = kind_of({.kind = kind_named(options.agent)});
  if (!kind.terms.empty())
    fmt::print("{}\n", kind.terms);
  std::fflush(stdout);
  const auto usual = normal_path(install_prefix(current_environment()));
  const auto prefix =
      options.prefix.empty() ? usual : normal_path(std::filesystem::absolute(options.prefix));
  if (prefix.empty())
    return fail_with({Errc::invalid_request,
                      "neither XDG_DATA_HOME nor HOME is set: name a folder with --prefix"});
  const auto versions = install::Versions::open(prefix, options.agent);
  if (!versions)
    return fail_with(versions.error());
  const auto changed = install::bring_up_to_date(kind, *versions);
  if (!changed)
    return fail_with(changed.error());
  fmt::print("{} {}\n", *changed ? "installed" : "up to date:",
             printable((versions->link() / kind.program).native()));
  if (prefix != usual)
    fmt::print("rooms use it where ROOMHOST_PREFIX={} is set\n", printable(prefix.native()));
  return ExitStatus::done;
}

} // namespace roomhost
