#include <roomhost/transport/resolver/command_resolver.hpp>

#include <roomhost/config/resolver_answer.hpp>
#include <roomhost/messages/resolve_request.hpp>
#include <roomhost/transport/process/command_run.hpp>

#include <set>

namespace roomhost {
namespace {

ProcessSpec resolver_process(const CommandResolver& resolver, Environment own) {
  ProcessSpec process{resolver.command, resolver.env, resolver.cwd};
  own.erase("ROOMHOST_TOKEN");
  process.env.merge(own);
  return process;
}

/// Any of roomhost's variables may be a credential, apart from those that only say where things
/// are.
std::shared_ptr<const Secrets> resolver_secrets(const CommandResolver& resolver,
                                                const Environment& own) {
  static const std::set<std::string_view> harmless{"PATH", "HOME",    "PWD",   "OLDPWD", "TMPDIR",
                                                   "USER", "LOGNAME", "SHELL", "LANG",   "_"};
  auto secrets = std::make_shared<Secrets>();
  secrets->add(resolver.env);
  for (const auto& [name, value] : own)
    if (!harmless.contains(name))
      secrets->add(value);
  return secrets;
}

} // namespace

std::shared_ptr<Resource> resolve_by_command(std::shared_ptr<Launcher> launcher,
                                             const CommandResolver& resolver,
                                             const ResolveRequest& request,
                                             std::shared_ptr<Claim> claim,
                                             Handler<ResolvedServers> done) {
  const auto& own = launcher->host_context.environment;
  Command command{resolver_process(resolver, own), resolver_secrets(resolver, own),
                  std::move(claim), resolve_request_json(request), max_resolver_answer_bytes};
  return run_command(
      std::move(launcher), std::move(command),
      [done = std::move(done)](const Result<std::string>& output) {
        done(output ? parse_resolver_answer(*output)
                    : Error{Errc::resolver_failed, "the resolver " + output.error().detail, true});
      });
}

} // namespace roomhost
