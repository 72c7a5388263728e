#include <roomhost/actors/resolution.hpp>

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/config/make_snapshot.hpp>

namespace roomhost {
namespace {

class ResolutionActor final : public ResourceOwner {
public:
  static constexpr const char* name = "resolution";
  using Handle = Accepts<msg::ResolverAnswered, msg::ResourceClosed, msg::Close>;
  struct Setup {
    ChildContext context;
    ResolveRequest request;
  };

  ResolutionActor(caf::scheduled_actor& self, Setup setup)
      : ResourceOwner{self, std::move(setup.context)}, workspace_{setup.request.workspace} {
    const auto& settings = *context().settings;
    if (!settings.resolver) {
      report(ResolvedServers{settings.servers});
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
    if (deadline_.running())
      report(std::move(answered.answer));
  }

private:
  void report(Result<ResolvedServers> answer) {
    deadline_.stop();
    tell(context().room,
         msg::Resolved{answer ? make_snapshot(*context().settings, std::move(*answer), workspace_)
                              : answer.error()});
    let_go();
  }

  void on_dismissed(const Error& /*why*/) override { deadline_.stop(); }

  void on_let_go(const Result<void>& /*result*/) override {
    if (!holding())
      quit();
  }

  std::string workspace_;
  Timer deadline_{*this};
};

} // namespace

msg::Closable spawn_resolution(caf::actor_system& system, ChildContext context,
                               ResolveRequest request) {
  return spawn_actor<ResolutionActor>(system, {std::move(context), std::move(request)});
}

} // namespace roomhost
