#include <roomhost/transport/clone.hpp>

#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/staging.hpp>
#include <roomhost/transport/process/command_run.hpp>
#include <roomhost/transport/process/loop_owned.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Takes the URL and the ref. `--no-local` keeps a clone from sharing a local origin's files.
constexpr std::string_view clone_script = R"sh(set -e
git clone --quiet --no-local ${2:+--no-checkout} -- "$1" .
case $2 in
  '') ;;
  refs/heads/*) git checkout --quiet "${2#refs/heads/}" -- ;;
  refs/*) git fetch --quiet origin "$2"; git checkout --quiet FETCH_HEAD -- ;;
  *) git checkout --quiet "$2" -- ;;
esac)sh";

/// Settings in the environment are in no argument list, and git does not write them down.
void add_git_setting(Environment& env, std::string_view key, std::string value) {
  const auto count = whole_number(env["GIT_CONFIG_COUNT"]).value_or(0);
  env[fmt::format("GIT_CONFIG_KEY_{}", count)] = key;
  env[fmt::format("GIT_CONFIG_VALUE_{}", count)] = std::move(value);
  env["GIT_CONFIG_COUNT"] = std::to_string(count + 1);
}

Command clone_command(RepositorySpec repository, const Environment& own,
                      std::shared_ptr<Claim> claim) {
  const auto secrets = std::make_shared<Secrets>();
  secrets->add_url(repository.url);
  if (const auto http = HttpUrl::parse(repository.url)) {
    repository.url = (http->secure ? "https://" : "http://") + http->authority() + http->target;
    if (!http->authorization.empty())
      repository.headers.emplace("Authorization", http->authorization);
  }
  secrets->add(repository.headers);

  auto env = inherited_environment(own);
  env.insert({{"GIT_TERMINAL_PROMPT", "0"}, {"GIT_ALLOW_PROTOCOL", "https:http:file"}});
  // The node's own credentials are not the room's.
  add_git_setting(env, "credential.helper", "");
  if (const auto authorities = own.find("SSL_CERT_FILE"); authorities != own.end())
    add_git_setting(env, "http.sslCAInfo", authorities->second);
  // git would send the headers on to wherever it is redirected.
  if (!repository.headers.empty())
    add_git_setting(env, "http.followRedirects", "false");
  for (const auto& [name, value] : repository.headers)
    add_git_setting(env, "http.extraHeader", fmt::format("{}: {}", name, value));

  return {{{"/bin/sh", "-c", std::string{clone_script}, "clone", repository.url, repository.ref},
           std::move(env),
           claim->workspace() / staging_name},
          secrets,
          claim};
}

Error clone_failed(const std::string& why) {
  return {Errc::repository_failed, "the repository could not be cloned: " + why, true};
}

/// Lives on the loop. Its steps are: prepare the folder, run git, see git gone, and settle the
/// folder.
class Cloning : public std::enable_shared_from_this<Cloning> {
public:
  Cloning(std::shared_ptr<Launcher> launcher, std::shared_ptr<BlockingPool> pool, Command command,
          Handler<void> done)
      : launcher_{std::move(launcher)}, pool_{std::move(pool)}, command_{std::move(command)},
        done_{std::move(done)} {}

  void start() {
    change<bool>(begin_staging, [this](const Result<bool>& staging) {
      if (!staging || !*staging)
        return finish(staging ? Result<void>{} : clone_failed(staging.error().detail));
      if (!done_)
        return settle(clone_failed("it was given up"));
      git_ = run_command(launcher_, command_, [weak = weak_from_this()](Result<std::string> ran) {
        if (const auto self = weak.lock())
          self->end_git(Limits{}.close_timeout,
                        ran ? Result<void>{} : clone_failed("git " + ran.error().detail));
      });
    });
  }

  void close(Millis timeout, Handler<void> done) {
    done_ = nullptr;
    if (finished_)
      return done({});
    closers_.push_back(std::move(done));
    if (git_)
      end_git(timeout, clone_failed("it was given up"));
  }

private:
  template <class T>
  void change(Result<T> (*step)(const Folder&), Handler<T> then) {
    pool_->run(
        [step, claim = command_.claim, lease = launcher_->lease]() -> Result<T> {
          const auto held = check_lease(lease.get());
          const auto workspace = held ? Folder::open(claim->workspace()) : held.error();
          return workspace ? step(*workspace) : workspace.error();
        },
        [self = shared_from_this(), then = std::move(then)](Result<T> result) {
          then(std::move(result));
        });
  }

  void end_git(Millis timeout, const Result<void>& outcome) {
    const auto git = std::exchange(git_, nullptr);
    if (!git)
      return;
    git->close(timeout, [self = shared_from_this(), git, outcome](const Result<void>& closed) {
      if (closed)
        return self->settle(outcome);
      self->git_ = git;
      self->answer(clone_failed(closed.error().detail), closed);
    });
  }

  void settle(const Result<void>& outcome) {
    change<void>(outcome ? publish_staging : discard_staging,
                 [this, outcome](const Result<void>& settled) {
                   finish(settled || !outcome ? outcome : clone_failed(settled.error().detail));
                 });
  }

  void finish(const Result<void>& outcome) {
    finished_ = true;
    answer(outcome, {});
  }

  void answer(const Result<void>& outcome, const Result<void>& closed) {
    if (const auto done = std::exchange(done_, nullptr))
      done(outcome);
    for (const auto& closer : std::exchange(closers_, {}))
      closer(closed);
  }

  std::shared_ptr<Launcher> launcher_;
  std::shared_ptr<BlockingPool> pool_;
  Command command_;
  Handler<void> done_;
  std::shared_ptr<Resource> git_;
  std::vector<Handler<void>> closers_;
  bool finished_ = false;
};

class Clone final : public Resource {
public:
  Clone(boost::asio::io_context& loop, std::shared_ptr<Cloning> cloning)
      : cloning_{loop, std::move(cloning)} {
    cloning_.dispatch([](const auto& each) { each->start(); });
  }

  void close(Millis timeout, Handler<void> done) override {
    cloning_.post([timeout, done](const auto& each) { each->close(timeout, done); });
  }

private:
  LoopOwned<Cloning> cloning_;
};

} // namespace

std::shared_ptr<Resource> clone_repository(std::shared_ptr<Launcher> launcher,
                                           std::shared_ptr<BlockingPool> pool,
                                           const RepositorySpec& repository,
                                           std::shared_ptr<Claim> claim, Handler<void> done) {
  auto& loop = pool->loop();
  auto command = clone_command(repository, launcher->host_context.environment, std::move(claim));
  return std::make_shared<Clone>(loop,
                                 std::make_shared<Cloning>(std::move(launcher), std::move(pool),
                                                           std::move(command), std::move(done)));
}

} // namespace roomhost
