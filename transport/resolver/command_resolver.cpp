#include <roomhost/transport/resolver/command_resolver.hpp>

#include <roomhost/config/resolver_answer.hpp>
#include <roomhost/messages/resolve_request.hpp>
#include <roomhost/transport/process/child_process.hpp>
#include <roomhost/transport/process/loop_owned.hpp>

#include <fmt/core.h>

#include <set>

namespace roomhost {
namespace {

/// Its answer is no longer wanted, so SIGTERM comes at once, and this is its time to tidy up.
constexpr Millis resolver_grace{250};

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

/// Collects the command's output, on the loop. That is full of credentials, and is never quoted.
class ResolverRun final : public ChildProcess::Listener {
public:
  ResolverRun(boost::asio::io_context& loop, std::shared_ptr<const Secrets> secrets,
              Handler<ResolvedServers> done)
      : done_{std::move(done)}, child_{loop, *this, {.secrets = std::move(secrets)}} {}

  void start(const std::shared_ptr<Launcher>& launcher, ProcessSpec process,
             std::shared_ptr<Claim> claim, std::string request) {
    child_.start(launcher, std::move(process), {.claim = std::move(claim)});
    child_.input().send({.text = std::move(request)});
    child_.input().finish(std::nullopt);
  }

  void close(Millis timeout, Handler<void> done) {
    done_ = nullptr;
    child_.close({{}, std::min(resolver_grace, timeout * 4 / 5), timeout}, std::move(done));
  }

private:
  void on_output(std::string_view piece) override {
    if (!done_)
      return;
    if (answer_.size() + piece.size() > max_resolver_answer_bytes)
      return fail(fmt::format("answered with more than {} MiB", max_resolver_answer_bytes / mib));
    answer_ += piece;
    child_.read_more();
  }

  /// A resolver need not read the request.
  void on_input_fault(PipeWriter::Fault) override {}

  void on_end(ProcessEnd end) override {
    if (!done_)
      return;
    if (end.succeeded)
      answer(parse_resolver_answer(answer_));
    else
      fail(end.reason.detail);
  }

  void fail(const std::string& clause) {
    answer(Error{Errc::resolver_failed, "the resolver " + clause, true});
  }

  void answer(Result<ResolvedServers> result) {
    std::string{}.swap(answer_);
    std::exchange(done_, nullptr)(std::move(result));
  }

  Handler<ResolvedServers> done_;
  std::string answer_;
  ChildProcess child_;
};

class CommandResolution final : public Resource {
public:
  CommandResolution(std::shared_ptr<Launcher> launcher, const CommandResolver& resolver,
                    const ResolveRequest& request, std::shared_ptr<Claim> claim,
                    Handler<ResolvedServers> done)
      : run_{launcher->pool.loop(),
             std::make_shared<ResolverRun>(
                 launcher->pool.loop(),
                 resolver_secrets(resolver, launcher->host_context.environment), std::move(done))} {
    run_.dispatch(
        [launcher, process = resolver_process(resolver, launcher->host_context.environment),
         claim = std::move(claim), text = resolve_request_json(request)](const auto& run) {
          run->start(launcher, process, claim, text);
        });
  }

  void close(Millis timeout, Handler<void> done) override {
    run_.post([timeout, done = std::move(done)](const auto& run) {
      run->close(timeout, [run, done](Result<void> outcome) { done(std::move(outcome)); });
    });
  }

private:
  LoopOwned<ResolverRun> run_;
};

} // namespace

std::shared_ptr<Resource> resolve_by_command(std::shared_ptr<Launcher> launcher,
                                             const CommandResolver& resolver,
                                             const ResolveRequest& request,
                                             std::shared_ptr<Claim> claim,
                                             Handler<ResolvedServers> done) {
  return std::make_shared<CommandResolution>(std::move(launcher), resolver, request,
                                             std::move(claim), std::move(done));
}

} // namespace roomhost
