#include <roomhost/transport/system_world.hpp>

#include <roomhost/transport/clone.hpp>
#include <roomhost/transport/egress/egress.hpp>
#include <roomhost/transport/files/room_files.hpp>
#include <roomhost/transport/files/workspace_claim.hpp>
#include <roomhost/transport/functions/function_channel.hpp>
#include <roomhost/transport/http_world.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>
#include <roomhost/transport/on_loop.hpp>
#include <roomhost/transport/process/process_channel.hpp>
#include <roomhost/transport/process/process_tree.hpp>
#include <roomhost/transport/relay/open_relay.hpp>
#include <roomhost/transport/resolver/callback_resolver.hpp>
#include <roomhost/transport/resolver/command_resolver.hpp>
#include <roomhost/transport/tool_endpoint.hpp>

#include <unistd.h>

/// Defined by <roomhost/host.hpp> in a program that CMake builds against roomhost.
extern "C" [[gnu::weak]] const char roomhost_linked_guard[];

namespace roomhost {
namespace {

/// Spawning, claiming and files each have a thread, so that none waits for another.
class SystemWorld final : public World {
public:
  SystemWorld(boost::asio::io_context& loop, HostContext host_context,
              std::shared_ptr<Ledger> ledger, std::shared_ptr<SignIns> sign_ins, bool sweeps,
              const CheckpointsFactory& checkpoints, std::shared_ptr<const Tracer> tracer)
      : loop_{loop}, lease_{ledger ? ledger->lease() : nullptr},
        launcher_{std::make_shared<Launcher>(loop, std::move(host_context), lease_)},
        claims_{std::make_shared<BlockingPool>(loop)}, files_{loop,
                                                              launcher_->host_context.state_dir,
                                                              lease_},
        http_{loop, lease_, std::move(sign_ins)}, ledger_{std::move(ledger)}, tracer_{std::move(
                                                                                  tracer)} {
    if (sweeps && !launcher_->host_context.state_dir.empty())
      files_.sweep();
    if (checkpoints && !launcher_->host_context.state_dir.empty())
      checkpoints_ = checkpoints(loop, launcher_->host_context, lease_);
  }

  const HostContext& host_context() const override { return launcher_->host_context; }

  std::chrono::system_clock::time_point wall_time() const override {
    return std::chrono::system_clock::now();
  }

  void claim(ClaimRequest request, Handler<std::shared_ptr<Claim>> done) override {
    WorkspaceClaim::take(claims_, workspaces_, ledger_, host_context().admit_workspace,
                         std::move(request), std::move(done));
  }

  std::shared_ptr<Resource> resolve(ResolverSpec resolver, ResolveRequest request,
                                    LaunchContext launch_context,
                                    Handler<ResolvedServers> done) override {
    if (const auto* command = std::get_if<CommandResolver>(&resolver))
      return resolve_by_command(launcher_, *command, request, launch_context.claim,
                                std::move(done));
    if (const auto* http = std::get_if<HttpResolver>(&resolver))
      return http_.resolve(*http, std::move(request), std::move(done));
    return resolve_by_callback(loop_, std::get<CallbackResolver>(resolver), std::move(request),
                               std::move(done));
  }

  std::shared_ptr<Channel> launch(ProcessSpec process, LaunchContext launch_context,
                                  ChannelOptions options, ChannelSink sink) override {
    add_egress(http_.dialer(), process, launch_context);
    return launch_process(launcher_, std::move(process), std::move(launch_context),
                          std::move(options), std::move(sink));
  }

  std::shared_ptr<Channel> connect(HttpServer server, ChannelOptions options,
                                   ChannelSink sink) override {
    return http_.connect(std::move(server), std::move(options), std::move(sink));
  }

  std::shared_ptr<Channel> serve(FunctionServer server, const FunctionCall& origin,
                                 ChannelOptions options, ChannelSink sink) override {
    return serve_functions(loop_, std::move(server), origin, std::move(options), std::move(sink));
  }

  void write_overlay(Overlay overlay, Handler<void> done) override {
    files_.write_overlay(std::move(overlay), std::move(done));
  }

  void erase(std::vector<std::filesystem::path> paths, Handler<void> done) override {
    files_.erase(std::move(paths), std::move(done));
  }

  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override {
    auto saved = on_loop(loop_, std::move(done));
    if (ledger_)
      ledger_->save_turn(std::move(room), std::move(outcome), std::move(saved));
    else
      saved({});
  }

  RoomLedger* ledger() const override { return dynamic_cast<RoomLedger*>(ledger_.get()); }
  const Tracer* tracer() const override { return tracer_.get(); }

  Result<std::shared_ptr<ModelRelay>> relay_model(const ModelRelayOptions& options,
                                                  const ModelSink& sink) override {
    return open_model_relay(http_.dialer(), options, sink);
  }

  void measure_disk(const std::vector<std::filesystem::path>& folders, std::size_t enough,
                    const Handler<DiskUse>& done) override {
    files_.measure_disk(folders, enough, done);
  }

  Result<ToolEndpoint> serve_tools(bool sealed, const ChannelOptions& options,
                                   const ChannelSink& sink) override {
    return open_tool_endpoint(loop_, sealed, options, sink);
  }

  void read_conversations(const std::filesystem::path& room_folder,
                          const Handler<Conversations>& done) override {
    files_.read_conversations(room_folder, done);
  }

  void save_conversations(const std::filesystem::path& room_folder,
                          const Conversations& conversations, const Handler<void>& done) override {
    files_.save_conversations(room_folder, conversations, done);
  }

  Checkpoints* checkpoints() const override { return checkpoints_.get(); }

  std::shared_ptr<Resource> clone(const RepositorySpec& repository,
                                  const std::shared_ptr<Claim>& claim,
                                  const Handler<void>& done) override {
    return clone_repository(launcher_, clones_, repository, claim, done);
  }

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<Lease> lease_;
  std::shared_ptr<Launcher> launcher_;
  std::shared_ptr<BlockingPool> claims_;
  std::shared_ptr<WorkspaceWatch> workspaces_ = std::make_shared<WorkspaceWatch>();
  RoomFiles files_;
  HttpWorld http_;
  std::shared_ptr<Ledger> ledger_;
  std::shared_ptr<const Tracer> tracer_;
  std::shared_ptr<BlockingPool> clones_ = std::make_shared<BlockingPool>(loop_);
  std::shared_ptr<Checkpoints> checkpoints_;
};

} // namespace

Environment current_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    if (const auto equals = pair.find('='); equals != std::string_view::npos)
      variables.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return variables;
}

std::filesystem::path default_guard() {
  // Without /proc no guard could work, and the first launch says that it cannot be run.
  std::error_code ignored;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  auto beside = program.parent_path() / "roomhost-guard";
  const char* linked = roomhost_linked_guard;
  if (linked != nullptr && !exists(beside, ignored) && std::filesystem::exists(linked, ignored))
    return linked;
  return beside;
}

std::shared_ptr<World> make_system_world(boost::asio::io_context& loop, HostContext host_context,
                                         std::shared_ptr<Ledger> ledger,
                                         std::shared_ptr<SignIns> sign_ins, bool sweeps,
                                         const CheckpointsFactory& checkpoints,
                                         std::shared_ptr<const Tracer> tracer) {
  if (!sign_ins)
    sign_ins = std::make_shared<SignIns>(loop, host_context.state_dir, host_context.environment,
                                         SignInOptions{});
  return std::make_shared<SystemWorld>(loop, std::move(host_context), std::move(ledger),
                                       std::move(sign_ins), sweeps, checkpoints, std::move(tracer));
}

} // namespace roomhost
