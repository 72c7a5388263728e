#include <roomhost/actors/resolution.hpp>

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/config/make_snapshot.hpp>

namespace roomhost {
namespace {

class ResolutionActor final : public ResourceOwner {
public:
  static constexpr const char* name = "resolution";
  using Handle = Accepts<msg::ResolverAnswered, msg::Cloned, msg::ResourceClosed, msg::Close>;
  struct Setup {
    ChildContext context;
    ResolveRequest request;
  };

  ResolutionActor(caf::scheduled_actor& self, Setup setup)
      : ResourceOwner{self, std::move(setup.context)}, workspace_{setup.request.workspace} {
    const auto& settings = *context().settings;
    if (!settings.resolver) {
      take(ResolvedServers{settings.servers});
      return;
    }
    hold(context().world->resolve(*settings.resolver, std::move(setup.request),
                                  context().launch_context, mailer<msg::ResolverAnswered>()));
    deadline_.start(limits().start_timeout, [this] {
      report(over_limit(Errc::resolver_failed, "the resolver did not answer in time", limits(),
                        &Limits::start_timeout));
    });
  }

  using ResourceOwner::on;

  void on(msg::ResolverAnswered& answered) {
    if (deadline_.running() && !snapshot_)
      take(std::move(answered.answer));
  }

  void on(msg::Cloned& cloned) {
    if (!deadline_.running())
      return;
    // The credentials have aged meanwhile.
    auto snapshot = *snapshot_;
    if (auto& left = snapshot.expires_in)
      left = std::max(*left - std::chrono::floor<Millis>(now() - answered_), Millis{1});
    report(cloned.result ? SnapshotResult{std::make_shared<const Snapshot>(std::move(snapshot))}
                         : cloned.result.error());
  }

private:
  using SnapshotResult = decltype(msg::Resolved::snapshot);

  void take(Result<ResolvedServers> answer) {
    if (!answer)
      return report(answer.error());
    const auto& settings = *context().settings;
    auto repository = answer->repository ? answer->repository : settings.repository;
    auto snapshot = make_snapshot(settings, std::move(*answer), workspace_);
    if (!snapshot || !repository || !settings.claims_workspace)
      return report(std::move(snapshot));
    snapshot_ = std::move(*snapshot);
    repository_ = std::move(repository);
    answered_ = now();
    deadline_.start(limits().clone_timeout, [this] {
      report(over_limit(Errc::repository_failed, "the repository was not cloned in time", limits(),
                        &Limits::clone_timeout));
    });
    holding() ? let_go() : clone();
  }

  void clone() {
    hold(context().world->clone(*std::exchange(repository_, std::nullopt),
                                context().launch_context.claim, mailer<msg::Cloned>()));
  }

  void report(SnapshotResult snapshot) {
    deadline_.stop();
    repository_.reset();
    tell(context().room, msg::Resolved{std::move(snapshot)});
    let_go();
  }

  void on_dismissed(const Error& /*why*/) override { deadline_.stop(); }

  void on_let_go(const Result<void>& result) override {
    if (repository_ && holding())
      report(result.error());
    else if (repository_)
      clone();
    else if (!holding())
      quit();
  }

  /// These three are set for a clone, which begins once the resolver is gone.
  std::shared_ptr<const Snapshot> snapshot_;
  std::optional<RepositorySpec> repository_;
  Time answered_;
  std::string workspace_;
  Timer deadline_{*this};
};

} // namespace

msg::Closable spawn_resolution(caf::actor_system& system, ChildContext context,
                               ResolveRequest request) {
  return spawn_actor<ResolutionActor>(system, {std::move(context), std::move(request)});
}

} // namespace roomhost
