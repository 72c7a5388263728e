#pragma once

#include <roomhost/messages/tracer.hpp>
#include <roomhost/testkit/fakes/acp_agent.hpp>
#include <roomhost/testkit/fakes/agent.hpp>
#include <roomhost/testkit/fakes/checkpoints.hpp>
#include <roomhost/testkit/fakes/ledger.hpp>
#include <roomhost/testkit/fakes/relay.hpp>
#include <roomhost/testkit/fakes/server.hpp>

namespace roomhost::testkit {

/// Specs that the fake world understands. Each server has the one tool `echo` until `tools` is
/// changed. Its era is pinned, so that it is not probed until `era` is reset.
ServerSpec stdio_server(const std::string& name);
ServerSpec http_server(const std::string& name);
AgentSpec fake_agent();
/// The same with a provider, for which a token costs a tenth of a cent.
AgentSpec relayed_agent();
/// That again, of the kind `claude`, and played by a `FakeAcpAgent`.
AgentSpec fake_acp_agent();
ResolverSpec fake_resolver();

/// The credential that the fake resolver gives each server of that generation.
std::string token_of(const Owner& owner);

/// A world with no I/O. Beside those of its servers, agents and relays, its actions are `claim`,
/// `resolve`, `write overlay`, `erase overlay`, `erase conversation`, `save turn`, `measure disk`,
/// `save conversations`, `clone` and `release`.
class FakeWorld final : public World {
public:
  /// Something that a generation has asked for, as it asks.
  struct Act {
    enum class Kind { claim, resolve, write_overlay, open, erase_overlay, release };
    Kind kind;
    /// For a claim, it has no generation yet.
    Owner owner;
    /// For `resolve` and `open`.
    FakeHandle* handle = nullptr;
  };

  explicit FakeWorld(Stage& stage) : stage_{stage}, actions_{stage} {}

  Actions& actions() { return actions_; }
  /// Its released name.
  Actions& deeds() { return actions_; }

  // -- What a test sets ---------------------------------------------------------------------------

  /// What the resolver answers. Each server gains a `TOKEN` variable or an `Authorization` header.
  ResolvedServers resolver_answer;
  /// What servers of that name list from now on.
  FakeOffer& offer(const std::string& server) { return *offer_of(server); }
  std::vector<std::string>& tools(const std::string& server) { return offer(server).tools; }
  /// The tools that agents show as their own.
  std::vector<std::string>& agent_tools() { return *agent_tools_; }
  std::function<void(const Act&)> on_act;
  /// Has the room's newest claim lapse, as a lease does that could not be renewed.
  void lose_claim(const RoomId& room);
  /// From now on rooms are kept as in a node. That adds the actions `number turn`, `find turn`,
  /// `save error` and `delete room`. With `save turn`, each room's are done in order.
  const FakeLedger& use_ledger();
  /// The same with journals, which adds `open journal`, `append`, `read journal` and `erase
  /// journal`. To have a host crash, give what its ledger has to another's.
  const FakeLedger& use_journal(FakeLedger::Rooms kept = {});
  /// After either of those, the ledger keeps usage too, which adds `record usage` and `read usage`.
  void keep_usage() { ledger_->keep_usage(); }
  /// From now on the world keeps checkpoints. To have a host crash, give its rooms to another's.
  FakeCheckpoints& use_checkpoints(FakeCheckpoints::Rooms kept = {});
  /// What each room's folders take.
  std::size_t& disk_bytes() { return disk_bytes_; }
  /// What each room's folder records. To have a host crash, give this to another's.
  std::map<RoomId, Conversations>& conversations() { return conversations_; }
  /// Rooms that wake from now on make spans, in virtual time. Gives those that have ended.
  const std::vector<Span>& use_tracer(TracerOptions options = {});

  // -- What a test reads --------------------------------------------------------------------------

  /// The newest one. Each throws `Failure` if there has been none.
  FakeServer& server(std::string_view name) const;
  FakeAgent& agent() const;
  FakeAcpAgent& acp_agent() const;
  FakeRelay& relay() const;

  /// Every server, agent, relay and resolution so far, closed or not.
  const std::vector<std::shared_ptr<FakeHandle>>& handles() const { return handles_; }
  /// By workspace.
  const std::map<std::string, Owner>& claims() const { return claims_; }
  const std::map<RoomId, Overlay>& overlays() const { return overlays_; }
  const std::vector<ResolveRequest>& resolve_requests() const { return resolve_requests_; }
  const std::vector<std::pair<RoomId, TurnOutcome>>& saved_turns() const { return saved_turns_; }
  /// Names each open handle, overlay and claim.
  std::vector<std::string> leftovers() const;

  // -- World --------------------------------------------------------------------------------------

  const HostContext& host_context() const override { return host_context_; }
  std::chrono::system_clock::time_point wall_time() const override;
  void claim(ClaimRequest request, Handler<std::shared_ptr<Claim>> done) override;
  std::shared_ptr<Resource> resolve(ResolverSpec resolver, ResolveRequest request,
                                    LaunchContext launch_context,
                                    Handler<ResolvedServers> done) override;
  std::shared_ptr<Channel> launch(ProcessSpec process, LaunchContext launch_context,
                                  ChannelOptions options, ChannelSink sink) override;
  std::shared_ptr<Channel> connect(HttpServer server, ChannelOptions options,
                                   ChannelSink sink) override;
  std::shared_ptr<Channel> serve(FunctionServer server, const FunctionCall& origin,
                                 ChannelOptions options, ChannelSink sink) override;
  void write_overlay(Overlay overlay, Handler<void> done) override;
  void erase(std::vector<std::filesystem::path> paths, Handler<void> done) override;
  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override;
  RoomLedger* ledger() const override;
  Result<std::shared_ptr<ModelRelay>> relay_model(const ModelRelayOptions& options,
                                                  const ModelSink& sink) override;
  void measure_disk(const std::vector<std::filesystem::path>& folders, std::size_t enough,
                    const Handler<DiskUse>& done) override;
  Result<ToolEndpoint> serve_tools(bool sealed, const ChannelOptions& options,
                                   const ChannelSink& sink) override;
  void read_conversations(const std::filesystem::path& room_folder,
                          const Handler<Conversations>& done) override;
  void save_conversations(const std::filesystem::path& room_folder,
                          const Conversations& conversations, const Handler<void>& done) override;
  Checkpoints* checkpoints() const override { return checkpoints_.get(); }
  std::shared_ptr<Resource> clone(const RepositorySpec& repository,
                                  const std::shared_ptr<Claim>& claim,
                                  const Handler<void>& done) override;
  const Tracer* tracer() const override { return tracer_.get(); }

private:
  class FakeClaim;
  using Names = std::shared_ptr<std::vector<std::string>>;

  const std::shared_ptr<FakeOffer>& offer_of(const std::string& server);
  void add_storage_action(std::string name, std::function<void()> effect, Handler<void> done);
  void opened(Act::Kind kind, std::shared_ptr<FakeHandle> handle);
  void act(const Act& act) const;
  Owner owner_of(const std::filesystem::path& private_path) const;

  Stage& stage_;
  Actions actions_;
  HostContext host_context_{{{"PATH", "/bin"}}, "/state", "/bin/roomhost-guard"};
  std::map<std::string, std::shared_ptr<FakeOffer>> offers_;
  std::map<RoomId, std::function<void(Error)>> on_lost_;
  Names agent_tools_ = std::make_shared<std::vector<std::string>>(1, "read");
  std::vector<std::shared_ptr<FakeHandle>> handles_;
  std::map<std::string, Owner> claims_;
  std::map<RoomId, Generation> generations_;
  std::map<std::string, Owner> tokens_;
  std::map<RoomId, Overlay> overlays_;
  std::vector<ResolveRequest> resolve_requests_;
  std::vector<std::pair<RoomId, TurnOutcome>> saved_turns_;
  std::shared_ptr<FakeLedger> ledger_;
  std::shared_ptr<FakeCheckpoints> checkpoints_;
  std::size_t disk_bytes_ = 0;
  std::map<RoomId, Conversations> conversations_;
  /// For the agent that is launched next.
  std::weak_ptr<FakeEndpoint> endpoint_;
  std::shared_ptr<const Tracer> tracer_;
};

} // namespace roomhost::testkit
