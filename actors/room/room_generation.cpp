#include <roomhost/actors/room/room_generation.hpp>

#include <roomhost/actors/connection/connection.hpp>
#include <roomhost/actors/resolution.hpp>
#include <roomhost/config/make_snapshot.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/workspace_binding.hpp>

namespace roomhost {
namespace {

/// The slot comes before the resolver, so that credentials do not age in the queue. But a resolver
/// that is slower than this must not hold up other rooms.
constexpr Millis resolver_slot_time{1000};

} // namespace

RoomGeneration::RoomGeneration(RoomContext& room, StartId start, Millis delay, bool continues)
    : room_{room}, start_{start}, continues_{continues}, workspace_{room.record.spec.workspace},
      settings_{room.record.spec.settings}, resources_{room, settings_->limits.close_timeout} {
  if (delay > Millis{0})
    timer_.start(delay, [this] { begin(); });
  else
    begin();
}

RoomGeneration::~RoomGeneration() {
  if (room_.needs_live_slot)
    room_.actor.tell(room_.host, msg::LeaveLiveSlot{room_.id});
}

void RoomGeneration::begin() {
  if (room_.needs_agent_slot && settings_->agent)
    agent_slot_.emplace(room_, start_);
  else
    take_live_slot();
}

void RoomGeneration::on(msg::AgentSlotsFull& full) {
  if (full.start == start_)
    agent_slot_->on_full(full.limit);
}

void RoomGeneration::on(msg::AgentSlotGranted& granted) {
  if (granted.start != start_)
    return;
  const bool first = !agent_slot_->held();
  agent_slot_->on_granted();
  if (first)
    take_live_slot();
}

void RoomGeneration::take_live_slot() {
  room_.agent_wanted_since.reset();
  timer_.start(settings_->limits.start_timeout, [this] {
    fail(over_limit(Errc::timed_out, "the workspace could not be claimed in time",
                    settings_->limits, &Limits::start_timeout));
  });
  if (room_.needs_live_slot)
    room_.actor.tell(room_.host, msg::NeedLiveSlot{room_.id, start_});
  else
    claim();
}

void RoomGeneration::on(msg::LiveSlotDecided& decided) {
  if (decided.start != start_)
    return;
  if (decided.result)
    claim();
  else
    fail(decided.result.error());
}

void RoomGeneration::claim() {
  resources_.request_claim({room_.id, workspace_, room_.record.generation,
                            settings_->claims_workspace,
                            room_.actor.mailer<msg::ClaimLost>(start_)});
}

void RoomGeneration::on(msg::ClaimLost& lost) {
  if (lost.start != start_)
    return;
  claim_lost_ = true;
  failure_ = std::move(lost.error);
}

void RoomGeneration::on(msg::Claimed& claimed) {
  if (!claimed.claim)
    return fail(claimed.claim.error());
  timer_.stop();
  watch_.begin(resources_.claim()->workspace());
  if (needs_slot())
    slot_.emplace(room_, start_, false);
  else
    resolve();
}

void RoomGeneration::on(msg::StartSlotGranted& granted) {
  if (granted.start != start_ || !slot_)
    return;
  slot_->granted = true;
  if (roster_)
    return open();
  resolve();
  timer_.start(resolver_slot_time, [this] { slot_.reset(); });
}

void RoomGeneration::resolve() {
  const auto& claim = *resources_.claim();
  resources_.adopt(spawn_resolution(room_.actor.system(), child_context(),
                                    {room_.id, claim.workspace(), claim.generation()}),
                   "the resolver", false);
}

void RoomGeneration::on(msg::Resolved& resolved) {
  if (!resolved.snapshot)
    return fail(resolved.snapshot.error());
  roster_.emplace(room_, *resolved.snapshot);
  resolved_ = room_.actor.now();
  if (const auto lifetime = roster_->snapshot()->expires_in)
    expiry_.start(*lifetime, [] {});
  timer_.stop();
  if (needs_slot() && !slot_)
    slot_.emplace(room_, start_, true);
  else
    open();
}

void RoomGeneration::open() {
  if (settings_->agent)
    open_agent();
  else
    builtin_tools_.emplace();
  if (!failure_ && !delivers_natively(*settings_))
    connect_servers();
}

void RoomGeneration::connect_servers() {
  const auto& snapshot = roster_->snapshot();
  // Only the servers of this snapshot stay remembered, since a resolver may name new ones each
  // time.
  auto& records = room_.record.servers;
  auto earlier = std::exchange(records, {});
  // Processes are launched one after another, so the slowest goes first.
  std::multimap<caf::timespan, std::size_t, std::greater<>> order;
  for (const auto& server : snapshot->servers) {
    const auto& record = records[server.spec.name] = earlier[server.spec.name];
    order.emplace(record.start_time, order.size());
  }
  for (const auto& [start_time, i] : order) {
    const auto& name = snapshot->servers[i].spec.name;
    auto context = child_context();
    const auto* stdio = std::get_if<StdioServer>(&snapshot->servers[i].spec.link);
    if (auto& sandbox = context.launch_context.sandbox; sandbox && stdio && stdio->network) {
      sandbox->network = stdio->network->open;
      sandbox->allow = stdio->network->allow;
    }
    const auto connection =
        spawn_connection(room_.actor.system(), std::move(context), snapshot, i, records[name].era);
    resources_.adopt(connection, "server " + in_quotes(name), true);
    roster_->connect(i, connection);
  }
  timer_.start(optional_server_grace, [] {});
}

AgentSpec RoomGeneration::agent_spec() const {
  return with_provider(bound_to(resources_.claim()->workspace().native(), *settings_->agent),
                       roster_->snapshot()->provider);
}

void RoomGeneration::open_agent() {
  auto agent = agent_spec();
  if (!agent.provider)
    return plan_agent_start(std::move(agent));
  const bool sealed = settings_->sandbox && settings_->sandbox->restricts_network();
  model_relay_ = spawn_model_relay(room_.actor.system(),
                                   {child_context(),
                                    room_.actor.handle<msg::RelayOwner>(),
                                    {std::move(*agent.provider), agent.model, sealed, room_.id},
                                    roster_->snapshot()->provider.has_value()});
  resources_.adopt(model_relay_, "the model relay", true);
}

void RoomGeneration::on(msg::RelayOpened& opened) {
  if (!opened.access)
    return fail(opened.access.error());
  auto agent = agent_spec();
  agent.provider = {agent.provider->api, opened.access->key, opened.access->url};
  relay_forward_ = std::move(opened.access->forward);
  plan_agent_start(std::move(agent));
}

void RoomGeneration::tell_usage(const Usage& total) {
  room_.actor.tell(model_relay_, msg::SpentBefore{total});
  told_usage_ = true;
}

bool RoomGeneration::take_budget(const Budget& budget) {
  room_.actor.tell(model_relay_, msg::SetBudget{budget});
  return !settings_->agent || check_budget(budget, agent_spec());
}

void RoomGeneration::plan_agent_start(AgentSpec agent) {
  const auto& workspace = resources_.claim()->workspace();
  agent.resume = agent.resume || continues_;
  AgentContext context{agent,     settings_->limits, room_.world->host_context(),
                       workspace, room_.folder(),    identity_variables(*settings_)};
  if (delivers_natively(*settings_))
    for (const auto& server : roster_->snapshot()->servers)
      context.servers.push_back(server.spec);
  auto plan = plan_agent(context);
  if (!plan)
    return fail(plan.error());
  plan_ = std::move(*plan);
  resources_.write_overlay(std::move(plan_->overlay));
  overlay_deadline_.start(settings_->limits.start_timeout, [this] {
    fail(over_limit(Errc::timed_out, "the overlay could not be written in time", settings_->limits,
                    &Limits::start_timeout));
  });
}

void RoomGeneration::on(msg::OverlayWritten& written) {
  overlay_deadline_.stop();
  if (!written.result)
    return fail(written.result.error());
  auto context = child_context();
  if (auto& sandbox = context.launch_context.sandbox) {
    sandbox->write.push_back(room_.folder());
    sandbox->read.push_back(room_.world->host_context().guard);
  }
  if (relay_forward_)
    context.launch_context.forwards.push_back(*std::exchange(relay_forward_, std::nullopt));
  agent_ = spawn_agent(room_.actor.system(),
                       {std::move(context), *std::exchange(plan_, std::nullopt),
                        delivers_natively(*settings_) ? roster_->snapshot() : nullptr});
  resources_.adopt(agent_, "the agent", true);
  if (agent_slot_)
    agent_slot_->keep_for(agent_);
}

void RoomGeneration::on(msg::SignInWanted& wanted) {
  const bool has_browser = settings_->platform && !settings_->platform->browser_tool.empty();
  if (has_browser && wanted.url != roster_->servers()[wanted.server].status.sign_in_url &&
      sign_ins_.size() < settings_->limits.browser_calls)
    sign_ins_.push_back(wanted.url);
  roster_->on(wanted);
}

void RoomGeneration::on(msg::AgentUp& up) {
  if (!up.starting)
    slot_.reset();
  capabilities_ = up.capabilities;
  if (!delivers_natively(*settings_)) {
    builtin_tools_ = std::move(up.builtin_tools);
    return;
  }
  roster_->show(up.native_tools, up.counted);
  ready_ = true;
}

void RoomGeneration::settle() {
  if (stopped_ || failure_ || !builtin_tools_ || !roster_->stale() ||
      (!ready_ && !roster_->heard_from_all(timer_.running())))
    return;
  timer_.stop();
  const auto tools = roster_->propose({roster_->snapshot(), settings_, *builtin_tools_});
  if (!tools)
    return fail(tools.error());
  if (agent_)
    return room_.actor.tell(agent_, msg::OfferTools{*tools});
  roster_->accept();
  ready_ = true;
}

void RoomGeneration::on(step::Offered& offered) {
  slot_.reset();
  if (offered.result) {
    roster_->accept();
    ready_ = true;
  } else if (ready_) {
    roster_->reject(offered.result.error());
  } else {
    fail(offered.result.error());
  }
}

void RoomGeneration::describe(RoomStatus& status) const {
  status.waiting_to_start = slot_ && !slot_->granted;
  status.waiting_for_agent = waiting_for_agent();
  status.resources = watch_.use();
  if (capabilities_)
    status.agent = {status_of(*settings_->agent).kind, *capabilities_};
  if (roster_)
    status.servers = roster_->statuses();
}

bool RoomGeneration::credentials_expired() const {
  return roster_ && roster_->snapshot()->expires_in && !expiry_.running();
}

bool RoomGeneration::credentials_half_spent() const {
  const auto lifetime = roster_->snapshot()->expires_in;
  return lifetime && (room_.actor.now() - resolved_) > *lifetime / 2;
}

void RoomGeneration::stop() {
  stopped_ = true;
  watch_.stop();
  slot_.reset();
  if (agent_slot_ && !agent_slot_->held())
    agent_slot_.reset();
  for (auto* timer : {&timer_, &overlay_deadline_, &expiry_})
    timer->stop();
}

void RoomGeneration::fail(std::optional<Error> error) {
  if (!failure_)
    failure_ = std::move(error);
}

void RoomGeneration::fail_for_limit(std::optional<Error> error) {
  passed_limit_ = passed_limit_ || (error && !failure_);
  fail(std::move(error));
}

void RoomGeneration::pause_reading(bool paused) {
  if (std::exchange(paused_, paused) != paused)
    tell_connections(msg::PauseReading{paused});
}

ChildContext RoomGeneration::child_context() const {
  LaunchContext launch_context{resources_.claim()};
  if (settings_->sandbox) {
    launch_context.sandbox =
        bound_to(launch_context.claim->workspace().native(), *settings_->sandbox);
    launch_context.on_denied = room_.actor.mailer<msg::NetworkDenied>(start_);
  }
  watch_.watch(launch_context);
  return {
      room_.world, settings_, std::move(launch_context), room_.actor.handle<msg::AgentSupervisor>(),
      room_.feed,  room_.id};
}

} // namespace roomhost
