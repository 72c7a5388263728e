#include <roomhost/testkit/scripted_host.hpp>

#include <roomhost/actors/facade/engine.hpp>

namespace roomhost::testkit {
namespace {

class RigEngine final : public HostEngine {
public:
  explicit RigEngine(Rig& rig)
      : rig_{rig}, callbacks_{
                       std::make_shared<CallbackExecutor>([&rig](const CallbackExecutor::Job& job) {
                         rig.actions().add({"handler", job, job});
                       })} {}

  const msg::HostService& host() const override { return rig_.host(); }
  const std::shared_ptr<CallbackExecutor>& callbacks() const override { return callbacks_; }
  bool has_state_folder() const override { return true; }

  /// The story is over, so nothing is held or paused any longer.
  void run_until(const std::function<bool()>& done) override {
    auto& stage = rig_.stage();
    while (!done()) {
      if (stage.ready() > 0)
        stage.step(0);
      else if (!rig_.actions().waiting().empty())
        rig_.actions().release(0);
      else
        stage.advance_to(stage.next_timer().value());
    }
  }

  /// The actors are the rig's to end.
  void finish() override {
    bool flushed = false;
    callbacks_->post([&] { flushed = true; });
    run_until([&] { return flushed; });
    callbacks_->shut();
  }

private:
  Rig& rig_;
  std::shared_ptr<CallbackExecutor> callbacks_;
};

} // namespace

ScriptedHost::ScriptedHost(std::size_t max_live_generations, std::size_t max_starting_agents,
                           std::size_t max_live_agents)
    : Script{max_live_generations, max_starting_agents, max_live_agents},
      host_{std::make_unique<RigEngine>(*this)} {}

} // namespace roomhost::testkit
