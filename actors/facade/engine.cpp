#include <roomhost/actors/facade/engine.hpp>

#include <roomhost/actors/facade/host_loop.hpp>
#include <roomhost/actors/host/host_actor.hpp>
#include <roomhost/actors/runtime/asio_scheduler.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/transport/blocked_signals.hpp>
#include <roomhost/transport/cores.hpp>
#include <roomhost/transport/system_world.hpp>

namespace roomhost {
namespace {

HostContext host_context_of(HostOptions& options) {
  return {options.environment ? std::move(*options.environment) : current_environment(),
          options.state_dir.empty() ? "" : std::filesystem::absolute(options.state_dir),
          options.guard.empty() ? default_guard() : std::filesystem::absolute(options.guard),
          std::move(options.admit_workspace)};
}

/// An actor system whose actors run on a loop.
class LoopSystem {
public:
  explicit LoopSystem(boost::asio::io_context& loop) {
    use_asio_scheduler(config_, loop);
    aside([this] { system_.emplace(config_).await_actors_before_shutdown(false); });
  }
  ~LoopSystem() {
    aside([this] { system_.reset(); });
  }
  LoopSystem(const LoopSystem&) = delete;
  LoopSystem& operator=(const LoopSystem&) = delete;

  caf::actor_system& get() { return *system_; }

private:
  /// A system takes over CAF's logger in the thread that makes or ends it, and starts a thread that
  /// takes the same signals. Neither may be the program's.
  static void aside(const std::function<void()>& job) {
    const auto inherited = BlockedSignals::all();
    std::thread{job}.join();
  }

  caf::actor_system_config config_;
  std::optional<caf::actor_system> system_;
};

class SystemEngine final : public HostEngine {
public:
  SystemEngine(HostOptions options, boost::asio::io_context* loop, caf::actor_system* system)
      : has_state_folder_{!options.state_dir.empty()}, loop_{loop} {
    auto world =
        make_system_world(loop_.get(), host_context_of(options), options.ledger, options.sign_ins,
                          options.sweep_overlays, options.checkpoints, options.tracer);
    has_checkpoints_ = world->checkpoints() != nullptr;
    host_ =
        spawn_host(system != nullptr ? *system : own_system_.emplace(loop_.get()).get(),
                   {lend(std::move(world)), options.max_live_generations,
                    options.max_starting_agents > 0 ? options.max_starting_agents : usable_cores(),
                    shutdown_notice(), options.listener, options.max_live_agents});
  }

  void finish() override {
    caf::anon_send_exit(host_, caf::exit_reason::user_shutdown);
    run_until([this] {
      return world_returned_ && (!own_system_ || own_system_->get().registry().running() == 0);
    });
    // The last handlers are on the loop by now.
    bool flushed = false;
    callbacks()->post([&] { flushed = true; });
    run_until([&] { return flushed; });
  }

  const msg::HostService& host() const override { return host_; }
  const std::shared_ptr<CallbackExecutor>& callbacks() const override { return loop_.callbacks(); }
  bool has_state_folder() const override { return has_state_folder_; }
  bool has_checkpoints() const override { return has_checkpoints_; }
  void run_until(const std::function<bool()>& done) override { loop_.run_until(done); }

private:
  /// Each actor that can touch the loop holds the world, so its return means that none is left. It
  /// is destroyed on the loop, whichever thread lets go of it last.
  std::shared_ptr<World> lend(std::shared_ptr<World> world) {
    auto* lent = world.get();
    return {lent, [this, callbacks = callbacks(), world = std::move(world)](World*) mutable {
              callbacks->post([this, spent = std::move(world)] { world_returned_ = true; });
            }};
  }

  bool has_state_folder_;
  bool has_checkpoints_ = false;
  bool world_returned_ = false;
  HostLoop loop_;
  std::optional<LoopSystem> own_system_;
  msg::HostService host_;
};

} // namespace

Result<void> HostEngine::takes_rooms() const {
  return *stopping_ ? shutting_down() : Result<void>{};
}

Result<void> HostEngine::check(const RoomId& room, const RoomSpec& spec) const {
  if (auto checked = check_spec(room, spec); !checked)
    return checked;
  if (spec.settings->agent && !has_state_folder())
    return Error{Errc::invalid_config, "a room with an agent needs a host with a state folder"};
  if (spec.settings->checkpoints && !has_checkpoints())
    return Error{
        Errc::invalid_config,
        "a room with checkpoints needs a host with a state folder and HostOptions::checkpoints"};
  return {};
}

std::unique_ptr<HostEngine> make_engine(HostOptions options, boost::asio::io_context* loop,
                                        caf::actor_system* system) {
  return std::make_unique<SystemEngine>(std::move(options), loop, system);
}

RoomSpec spec_in(const std::filesystem::path& workspace, RoomSettings settings) {
  std::error_code refused_as_empty;
  return {std::filesystem::absolute(workspace, refused_as_empty),
          std::make_shared<const RoomSettings>(std::move(settings))};
}

} // namespace roomhost
