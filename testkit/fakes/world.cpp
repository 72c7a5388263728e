#include <roomhost/testkit/fakes/world.hpp>

#include <roomhost/testkit/failure.hpp>
#include <roomhost/testkit/fakes/functions.hpp>

#include <fmt/core.h>

namespace roomhost::testkit {
namespace {

constexpr std::string_view fake_scheme = "https://";
constexpr std::string_view fake_agent_program = "fake-agent";
constexpr std::string_view fake_acp_program = "fake-acp-agent";

template <class Fake>
Fake* newest_of(const std::vector<std::shared_ptr<FakeHandle>>& handles) {
  for (auto handle = handles.rbegin(); handle != handles.rend(); ++handle)
    if (auto* fake = dynamic_cast<Fake*>(handle->get()))
      return fake;
  return nullptr;
}

} // namespace

ServerSpec stdio_server(const std::string& name) {
  return {.name = name, .link = StdioServer{name}, .era = Era::legacy};
}

ServerSpec http_server(const std::string& name) {
  return {.name = name,
          .link = HttpServer{fmt::format("{}{}.test/mcp", fake_scheme, name)},
          .era = Era::legacy};
}

AgentSpec fake_agent() {
  return {.command = {std::string{fake_agent_program}},
          .model = "fake",
          .base_url = "https://model.test/v1"};
}

AgentSpec relayed_agent() {
  return {.command = {std::string{fake_agent_program}},
          .model = "fake",
          .provider = ProviderSpec{.key = "real-key", .prices = Prices{1000, 1000, 1000, 1000}}};
}

AgentSpec fake_acp_agent() {
  auto agent = relayed_agent();
  agent.command = {std::string{fake_acp_program}};
  agent.kind = AgentKindId::claude;
  return agent;
}

ResolverSpec fake_resolver() {
  return CommandResolver{{"fake-resolver"}};
}

std::string token_of(const Owner& owner) {
  return fmt::format("token-{}-{}", owner.room.value, owner.generation.value);
}

class FakeWorld::FakeClaim final : public Claim {
public:
  FakeClaim(FakeWorld& world, Owner owner, const ClaimRequest& request)
      : world_{world}, owner_{std::move(owner)}, workspace_{request.workspace.lexically_normal()},
        exclusive_{request.exclusive} {}

  const Owner& owner() const { return owner_; }
  const std::filesystem::path& workspace() const override { return workspace_; }
  Generation generation() const override { return owner_.generation; }

  void release(std::function<void()> done) override {
    world_.act({Act::Kind::release, owner_});
    const auto release = [&world = world_, held = exclusive_ ? workspace_.native() : "", done] {
      world.claims_.erase(held);
      done();
    };
    world_.actions_.add({"release", release, release});
  }

private:
  FakeWorld& world_;
  Owner owner_;
  std::filesystem::path workspace_;
  bool exclusive_;
};

FakeServer& FakeWorld::server(std::string_view name) const {
  for (auto handle = handles_.rbegin(); handle != handles_.rend(); ++handle)
    if (auto* server = dynamic_cast<FakeServer*>(handle->get()); server && server->name() == name)
      return *server;
  throw Failure{fmt::format("server {} was never started\n{}", name, stage_.trace())};
}

FakeAgent& FakeWorld::agent() const {
  if (auto* agent = newest_of<FakeAgent>(handles_))
    return *agent;
  throw Failure{"no agent was ever started\n" + stage_.trace()};
}

FakeAcpAgent& FakeWorld::acp_agent() const {
  if (auto* agent = newest_of<FakeAcpAgent>(handles_))
    return *agent;
  throw Failure{"no ACP agent was ever started\n" + stage_.trace()};
}

FakeRelay& FakeWorld::relay() const {
  if (auto* relay = newest_of<FakeRelay>(handles_))
    return *relay;
  throw Failure{"no model relay was ever opened\n" + stage_.trace()};
}

std::vector<std::string> FakeWorld::leftovers() const {
  std::vector<std::string> left;
  for (const auto& handle : handles_) {
    if (!handle->closed())
      left.push_back(handle->name());
    if (const auto* agent = dynamic_cast<FakeAcpAgent*>(handle.get());
        agent && agent->has_endpoint())
      left.emplace_back("tool endpoint");
  }
  left.insert(left.end(), overlays_.size(), "overlay");
  left.insert(left.end(), claims_.size(), "claim");
  return left;
}

std::chrono::system_clock::time_point FakeWorld::wall_time() const {
  return std::chrono::system_clock::time_point{stage_.now().time_since_epoch()};
}

void FakeWorld::claim(ClaimRequest request, Handler<std::shared_ptr<Claim>> done) {
  act({Act::Kind::claim, {request.room, {}}});
  const auto refuse = [done] {
    done(Error{Errc::workspace_busy, "the workspace is in use", true});
  };
  actions_.add({"claim",
                [=, this] {
                  auto& last = generations_[request.room];
                  const Owner owner{request.room, {std::max(last, request.last).value + 1}};
                  const auto claim = std::make_shared<FakeClaim>(*this, owner, request);
                  if (request.exclusive && !claims_.emplace(claim->workspace(), owner).second)
                    return refuse();
                  last = owner.generation;
                  on_lost_[request.room] = request.on_lost;
                  done(std::shared_ptr<Claim>{claim});
                },
                refuse});
}

std::shared_ptr<Resource> FakeWorld::resolve(ResolverSpec resolver, ResolveRequest request,
                                             LaunchContext /*launch_context*/,
                                             Handler<ResolvedServers> done) {
  const Owner owner{request.room, request.generation};
  resolve_requests_.push_back(request);
  if (const auto* function = std::get_if<CallbackResolver>(&resolver)) {
    auto asking = std::make_shared<CalledResolver>(actions_, "resolver", owner);
    opened(Act::Kind::resolve, asking);
    asking->ask(*function, std::move(request), std::move(done));
    return asking;
  }
  auto resolution = std::make_shared<FakeResolution>(actions_, "resolver", owner);
  opened(Act::Kind::resolve, resolution);
  actions_.add({"resolve",
                [=, this] {
                  const auto token = tokens_.emplace(token_of(owner), owner).first->first;
                  auto answer = resolver_answer;
                  for (auto& server : answer.servers) {
                    if (auto* stdio = std::get_if<StdioServer>(&server.link))
                      stdio->env["TOKEN"] = token;
                    else if (auto* http = std::get_if<HttpServer>(&server.link))
                      http->headers["Authorization"] = token;
                  }
                  done(std::move(answer));
                },
                [done] {
                  done(Error{Errc::resolver_failed, "the resolver exited with status 1"});
                }});
  return resolution;
}

std::shared_ptr<Channel> FakeWorld::launch(ProcessSpec process, LaunchContext launch_context,
                                           ChannelOptions /*options*/, ChannelSink sink) {
  const auto& owner = static_cast<const FakeClaim&>(*launch_context.claim).owner();
  if (process.argv.front() == fake_acp_program) {
    auto agent =
        std::make_shared<FakeAcpAgent>(actions_, owner, std::move(sink), std::move(process));
    agent->launch_context = std::move(launch_context);
    agent->connect(std::exchange(endpoint_, {}).lock());
    opened(Act::Kind::open, agent);
    return agent;
  }
  if (const auto name = process.argv.front(); name != fake_agent_program) {
    auto server = std::make_shared<FakeServer>(actions_, name, owner, std::move(sink),
                                               process.env["TOKEN"], offer_of(name));
    server->launch_context = std::move(launch_context);
    opened(Act::Kind::open, server);
    return server;
  }
  auto agent = std::make_shared<FakeAgent>(actions_, owner, std::move(sink), std::move(process),
                                           agent_tools_);
  agent->launch_context = std::move(launch_context);
  opened(Act::Kind::open, agent);
  agent->boot();
  return agent;
}

std::shared_ptr<Channel> FakeWorld::connect(HttpServer server, ChannelOptions /*options*/,
                                            ChannelSink sink) {
  const auto host = server.url.substr(server.url.find("://") + 3);
  const auto name = host.substr(0, host.find_first_of(".:/"));
  const auto& token = server.headers["Authorization"];
  auto fake = std::make_shared<FakeServer>(actions_, name, tokens_[token], std::move(sink), token,
                                           offer_of(name));
  opened(Act::Kind::open, fake);
  return fake;
}

std::shared_ptr<Channel> FakeWorld::serve(FunctionServer server, const FunctionCall& origin,
                                          ChannelOptions options, ChannelSink sink) {
  auto functions = std::make_shared<CalledFunctions>(actions_, std::move(server), origin, options,
                                                     std::move(sink));
  opened(Act::Kind::open, functions);
  return functions;
}

Result<std::shared_ptr<ModelRelay>> FakeWorld::relay_model(const ModelRelayOptions& options,
                                                           const ModelSink& sink) {
  auto relay = std::make_shared<FakeRelay>(
      actions_, Owner{options.room, generations_[options.room]}, options, sink);
  opened(Act::Kind::open, relay);
  return {std::move(relay)};
}

void FakeWorld::measure_disk(const std::vector<std::filesystem::path>& /*folders*/,
                             std::size_t /*enough*/, const Handler<DiskUse>& done) {
  actions_.add({"measure disk", [this, done] { done(DiskUse{disk_bytes_}); },
                [done] {
                  done(Error{Errc::storage_failed, "too many open files", true});
                }});
}

Result<ToolEndpoint> FakeWorld::serve_tools(bool sealed, const ChannelOptions& /*options*/,
                                            const ChannelSink& sink) {
  const auto endpoint = std::make_shared<FakeEndpoint>(actions_, sink);
  endpoint_ = endpoint;
  return ToolEndpoint{endpoint,
                      {"http://tools.test/mcp", "tools-token"},
                      sealed ? std::optional{PortForward{sandbox_tools_port}} : std::nullopt};
}

void FakeWorld::read_conversations(const std::filesystem::path& room_folder,
                                   const Handler<Conversations>& done) {
  const auto record = conversations_.find(owner_of(room_folder).room);
  done(record == conversations_.end() ? Conversations{} : record->second);
}

/// It takes effect at once, since nothing that follows can overtake it.
void FakeWorld::save_conversations(const std::filesystem::path& room_folder,
                                   const Conversations& conversations, const Handler<void>& done) {
  conversations_[owner_of(room_folder).room] = conversations;
  add_storage_action(
      "save conversations", [] {}, done);
}

void FakeWorld::write_overlay(Overlay overlay, Handler<void> done) {
  const auto owner = owner_of(overlay.transient.front());
  act({Act::Kind::write_overlay, owner});
  // A write that fails may leave a part behind.
  overlays_[owner.room] = std::move(overlay);
  add_storage_action(
      "write overlay", [] {}, std::move(done));
}

void FakeWorld::erase(std::vector<std::filesystem::path> paths, Handler<void> done) {
  const auto owner = owner_of(paths.front());
  const bool whole_folder = paths.front().parent_path() == host_context_.state_dir / rooms_folder;
  if (whole_folder)
    conversations_.erase(owner.room);
  else
    act({Act::Kind::erase_overlay, owner});
  add_storage_action(
      whole_folder ? "erase conversation" : "erase overlay",
      [this, owner] { overlays_.erase(owner.room); }, std::move(done));
}

void FakeWorld::save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) {
  const auto record = [=, this] { saved_turns_.emplace_back(room, outcome); };
  if (!ledger_)
    return add_storage_action("save turn", record, std::move(done));
  ledger_->save_turn(room, outcome, [record, done = std::move(done)](const Result<void>& saved) {
    if (saved)
      record();
    done(saved);
  });
}

const FakeLedger& FakeWorld::use_ledger() {
  return *(ledger_ = std::make_shared<FakeLedger>(actions_));
}

const FakeLedger& FakeWorld::use_journal(FakeLedger::Rooms kept) {
  return *(ledger_ = std::make_shared<FakeLedger>(actions_, std::move(kept)));
}

FakeCheckpoints& FakeWorld::use_checkpoints(FakeCheckpoints::Rooms kept) {
  return *(checkpoints_ = std::make_shared<FakeCheckpoints>(actions_, std::move(kept)));
}

std::shared_ptr<Resource> FakeWorld::clone(const RepositorySpec& /*repository*/,
                                           const std::shared_ptr<Claim>& claim,
                                           const Handler<void>& done) {
  auto cloning = std::make_shared<FakeResolution>(actions_, "clone",
                                                  static_cast<const FakeClaim&>(*claim).owner());
  opened(Act::Kind::open, cloning);
  actions_.add({"clone", [done] { done({}); },
                [done] {
                  done(Error{Errc::repository_failed, "git exited with status 128", true});
                }});
  return cloning;
}

const std::vector<Span>& FakeWorld::use_tracer(TracerOptions options) {
  const auto ended = std::make_shared<std::vector<Span>>();
  options.sink = [ended](const Span& span) { ended->push_back(span); };
  options.clock = [this] { return wall_time(); };
  tracer_ = std::make_shared<const Tracer>(std::move(options));
  return *ended;
}

RoomLedger* FakeWorld::ledger() const {
  return ledger_.get();
}

const std::shared_ptr<FakeOffer>& FakeWorld::offer_of(const std::string& server) {
  auto& offer = offers_[server];
  if (!offer)
    offer = std::make_shared<FakeOffer>();
  return offer;
}

void FakeWorld::lose_claim(const RoomId& room) {
  if (const auto on_lost = on_lost_.extract(room))
    on_lost.mapped()(Error{
        Errc::unavailable,
        fmt::format("the lease ran out under generation {}", generations_[room].value), true});
}

void FakeWorld::add_storage_action(std::string name, std::function<void()> effect,
                                   Handler<void> done) {
  actions_.add({std::move(name),
                [effect = std::move(effect), done] {
                  effect();
                  done({});
                },
                [done] {
                  done(Error{Errc::storage_failed, "the disk is full"});
                }});
}

void FakeWorld::opened(Act::Kind kind, std::shared_ptr<FakeHandle> handle) {
  act({kind, handle->owner(), handle.get()});
  handles_.push_back(std::move(handle));
}

void FakeWorld::act(const Act& act) const {
  if (on_act)
    on_act(act);
}

/// Private paths are `/state/rooms/ID/...`.
Owner FakeWorld::owner_of(const std::filesystem::path& private_path) const {
  const RoomId room{*std::next(private_path.begin(), 3)};
  const auto generation = generations_.find(room);
  return {room, generation == generations_.end() ? Generation{} : generation->second};
}

} // namespace roomhost::testkit
