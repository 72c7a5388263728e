#include <roomhost/actors/call.hpp>

#include <roomhost/actors/runtime/quit_unobserved.hpp>
#include <roomhost/actors/runtime/spawn.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

class CallActor final : public Actor {
public:
  static constexpr const char* name = "call";
  using Handle = msg::PendingCall;
  using Setup = CallSetup;

  CallActor(caf::scheduled_actor& self, Setup&& setup)
      : Actor{self}, id_{setup.request.call}, room_{std::move(setup.room)}, connection_{std::move(
                                                                                setup.connection)} {
    setup.request.reply_to = handle<Handle>();
    tell(connection_, std::move(setup.request));
    deadline_.start(setup.deadline.timeout, [this, limit = setup.deadline] {
      tell(connection_, msg::Revoke{id_});
      finish(
          Error{Errc::timed_out,
                fmt::format("the call was cancelled at its deadline, and may have run ({} is {})",
                            limit.key, limit.timeout.count())});
    });
  }

  void on(msg::ServerAnswered& answered) { finish(std::move(answered.result)); }

  void on(msg::ServerProgressed& progressed) {
    tell(room_, msg::ReportProgress{id_, std::move(progressed.progress)});
  }

  void on(msg::ServerAside& heard) { tell(room_, msg::ReportAside{id_, std::move(heard.aside)}); }

  void on(msg::AbortCall&) {
    tell(connection_, msg::Revoke{id_});
    quit();
  }

private:
  void on_crash(const Error& error) override {
    tell(connection_, msg::Revoke{id_});
    Actor::on_crash(error);
  }

  void finish(Result<Json>&& result) {
    tell(room_, msg::CallFinished{id_, std::move(result)});
    quit_unobserved(*this, room_.address());
  }

  CallId id_;
  msg::Supervisor room_;
  msg::Connection connection_;
  Timer deadline_{*this};
};

} // namespace

msg::PendingCall spawn_call(caf::actor_system& system, CallSetup&& setup) {
  return spawn_actor<CallActor>(system, std::move(setup));
}

} // namespace roomhost
