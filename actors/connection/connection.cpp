#include <roomhost/actors/connection/connection.hpp>

#include <roomhost/actors/connection/pacing.hpp>
#include <roomhost/actors/connection/server_errors.hpp>
#include <roomhost/actors/connection/upstream_calls.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/environment.hpp>

namespace roomhost {
namespace {

/// Room for the envelope around a result, and for a page of tools however low `resultBytes` is.
constexpr std::size_t envelope_bytes = 64 * kib;
constexpr std::size_t least_message_bytes = 4 * mib;

//   down ──▶ greeting ──▶ listing ──▶ ready
//     ▲          ▲                      │ the MCP session expired
//     │          └──────────────────────┤
//     └─────── any failure ─────────────┘
class ConnectionActor final : public ResourceOwner {
public:
  static constexpr const char* name = "connection";
  using Handle = AcceptsAll<Accepts<msg::Received, msg::ResourceClosed>, msg::Connection>;
  struct Setup {
    ChildContext context;
    std::shared_ptr<const Snapshot> snapshot;
    std::size_t server;
    std::optional<Era> remembered;
  };

  ConnectionActor(caf::scheduled_actor& self, Setup setup)
      : ResourceOwner{self, std::move(setup.context)}, index_{setup.server},
        server_{setup.snapshot, &setup.snapshot->servers[index_]}, errors_{server_->spec,
                                                                           limits()} {
    open();
  }

  using ResourceOwner::on;

  void on(msg::Invoke& call) { calls_.add(std::move(call)); }
  void on(msg::Revoke& revoke) { calls_.revoke(revoke.call, channel_.get()); }
  void on(msg::Follow& follow) { followed_ = std::move(follow.uris); }
  void on(msg::PauseReading& pause) { paused_ = pause.paused; }
  void on(msg::Revive&) { revived_ = phase_ == Phase::down; }

  void on(msg::Received& received) {
    const auto current = [&] { return channel_ && received.channel == channel_id_; };
    for (auto& incoming : received.batch)
      if (current())
        std::visit([this](auto& each) { this->take(each); }, incoming);
    owes_resume_ = owes_resume_ || current();
  }

  void settle() override {
    if (dismissed())
      return;
    if (phase_ == Phase::down)
      return plan_restart();
    if (phase_ == Phase::ready) {
      calls_.send_waiting(*channel_);
      plan_relisting();
    }
    if (!paused_ && std::exchange(owes_resume_, false))
      channel_->resume();
  }

private:
  enum class Phase { down, greeting, listing, ready };

  // -- Going up and down ------------------------------------------------------------------------

  void open() {
    const ChannelOptions options{
        std::max(limits().result_bytes + envelope_bytes, least_message_bytes), limits().json_depth,
        std::nullopt, errors_.secrets()};
    const ChannelSink sink = mailer<msg::Received>(++channel_id_);
    auto& world = *context().world;
    if (const auto* stdio = std::get_if<StdioServer>(&server_->spec.link))
      channel_ = world.launch(server_process(*stdio, context().tenancy.claim->workspace(),
                                             world.surroundings().environment),
                              context().tenancy, options, sink);
    else
      channel_ = world.connect(std::get<HttpServer>(server_->spec.link), options, sink);
    hold(channel_);
    report(ServerState::connecting);
    greet();
  }

  void greet() {
    forget_own_request();
    phase_ = Phase::greeting;
    calls_.begin_session();
    const auto id = next_own_request();
    channel_->send({mcp::initialize_request(id), id, Outgoing::Role::opens_session});
    start_deadline();
  }

  void start_deadline() {
    timer_.start(server_->spec.start_timeout.value_or(limits().start_timeout),
                 [this] { take_own(errors_.too_slow(own_method())); });
  }

  void go_down(const Error& error) {
    calls_.fail_all(error);
    report(ServerState::failed, error);
    restarts_.failed(now());
    disconnect();
    let_go();
  }

  void disconnect() {
    phase_ = Phase::down;
    channel_.reset();
    listing_.reset();
    own_request_ = {};
    owes_resume_ = revived_ = false;
    timer_.stop();
  }

  void plan_restart() {
    // A required server that never came up has failed the start.
    const bool wanted = (tools_ || !server_->spec.required) &&
                        (!restarts_.on_demand() || revived_ || calls_.any_waiting());
    if (!wanted || timer_.running() || (holding() && !close_failed_))
      return;
    timer_.start(restarts_.not_before() - now(), [this] {
      close_failed_ = false;
      if (holding())
        let_go(); // One attempt at a time: the last process must be gone first.
      else
        open();
    });
  }

  void on_let_go(const Result<void>& result) override {
    close_failed_ = holding();
    if (result)
      return;
    const auto error =
        errors_.about({result.error().code, "was not closed: " + result.error().detail});
    warn(error);
    if (!close_failed_)
      return;
    calls_.fail_all(error);
    restarts_.failed(now());
    revived_ = false;
  }

  void on_dismissed() override { disconnect(); }

  // -- What arrives -----------------------------------------------------------------------------

  void take(Json& message) {
    for (auto& each : mcp::read_server_messages(message))
      if (channel_)
        std::visit([this](auto& read) { this->take(read); }, each);
  }

  void take(Related& related) { take(related.message); }

  void take(mcp::Response& response) {
    const auto id = response.id;
    if (id == own_request_)
      take_own(errors_.result_of(std::move(response), own_method()));
    else if (std::max(response.result.text().size(), response.error.text().size()) >
             limits().result_bytes)
      calls_.answer(id, errors_.unreadable(Unreadable::Cause::too_large));
    else if (calls_.contains(id))
      calls_.answer(id, errors_.result_of(std::move(response), "the call"));
  }

  void take(mcp::Progress& progress) { calls_.progress(progress.id, std::move(progress.params)); }
  void take(mcp::ToolsChanged&) { tools_stale_ = true; }
  void take(mcp::Reply& reply) {
    channel_->send({std::move(reply.line), {}, Outgoing::Role::advisory});
  }

  void take(Unreadable& unreadable) {
    if (unreadable.answers && unreadable.answers == own_request_)
      take_own(errors_.unreadable(unreadable.cause));
    else
      calls_.answer(unreadable.answers, errors_.unreadable(unreadable.cause));
  }

  void take(RequestFailed& failed) {
    using Cause = RequestFailed::Cause;
    const bool of_call = calls_.contains(failed.request);
    // With no id it is the session's own event stream.
    if (failed.request && failed.request != own_request_ && !of_call)
      return;
    if (failed.cause == Cause::unauthorized)
      report_refusal();
    if (failed.cause == Cause::session_expired && renew_session(failed.request, of_call))
      return;
    if (of_call)
      calls_.fail(failed.request, errors_.about(failed.detail),
                  failed.cause == Cause::unknown_outcome);
    else if (failed.request)
      take_own(errors_.about(failed.detail));
  }

  void take(ChannelEnded& ended) {
    if (ended.cause == ChannelEnded::Cause::unauthorized)
      report_refusal();
    const bool lost = ended.cause == ChannelEnded::Cause::guard_lost;
    go_down(errors_.about({lost ? Errc::guard_lost : Errc::server_failed, ended.detail}));
  }

  /// Says whether the request will be made again. Many refusals make one new session.
  bool renew_session(RequestId refused, bool of_call) {
    using Expiry = UpstreamCalls::Expiry;
    if (!of_call && phase_ != Phase::ready)
      return false;
    const auto expiry = of_call ? calls_.expire(refused) : Expiry::session_is_current;
    if (expiry == Expiry::session_is_current && phase_ == Phase::ready)
      greet();
    return expiry != Expiry::refused_twice;
  }

  // -- The connection's own requests ------------------------------------------------------------

  RequestId next_own_request() { return own_request_ = RequestId{2 * own_requests_++ + 1}; }
  std::string_view own_method() const {
    return phase_ == Phase::greeting ? "initialize" : "tools/list";
  }

  void forget_own_request() {
    if (const auto id = std::exchange(own_request_, {}))
      channel_->withdraw(id, "");
    listing_.reset();
    timer_.stop();
  }

  void take_own(const Result<Json>& result) {
    if (phase_ == Phase::greeting)
      return take_greeting(result);
    const bool refused = !result && !result.error().upstream.empty();
    if (refused && (listing_->follows_empty_cursor() || !declares_tools_))
      return take_tools();
    if (!result)
      return fail_listing(result.error());
    const auto ended = listing_->add_page(*result);
    if (!ended)
      fail_listing(
          errors_.about({ended.error().code, errors_.secrets()->mask(ended.error().detail)}));
    else if (*ended)
      take_tools();
    else
      request_page();
  }

  void take_greeting(const Result<Json>& result) {
    if (!result)
      return go_down({result.error().code, result.error().detail});
    const auto greeting = mcp::read_greeting(*result);
    if (!greeting)
      return go_down(errors_.about(errors_.secrets()->mask(greeting.error().detail)));
    declares_tools_ = greeting->declares_tools;
    channel_->send({mcp::initialized_notification(),
                    {},
                    Outgoing::Role::confirms_session,
                    greeting->protocol_version});
    phase_ = Phase::listing;
    list();
  }

  void list() {
    tools_stale_ = false;
    listing_.emplace(server_->spec, *context().settings);
    request_page();
  }

  void request_page() {
    const auto id = next_own_request();
    channel_->send({mcp::list_tools_request(id, listing_->cursor()), id});
  }

  void plan_relisting() {
    if (!tools_stale_ || timer_.running())
      return;
    timer_.start(relistings_.next_delay(now()), [this] {
      list();
      start_deadline();
    });
  }

  void take_tools() {
    auto tools = listing_->take();
    const bool changed = !tools_ || *tools != *tools_;
    if (changed)
      tools_ = std::move(tools);
    own_request_ = {};
    forget_own_request();
    relistings_.listed(now());
    phase_ = Phase::ready;
    if (reported_ != ServerState::ready)
      restarts_.came_up(now());
    if (changed || reported_ != ServerState::ready)
      report(ServerState::ready);
  }

  void fail_listing(const Error& error) {
    if (phase_ != Phase::ready)
      return go_down({error.code, error.detail});
    warn({error.code, error.detail + "; its earlier tools stay"});
    forget_own_request();
    relistings_.listed(now());
  }

  // -- Reports ----------------------------------------------------------------------------------

  void report(ServerState state, std::optional<Error> error = std::nullopt) {
    reported_ = state;
    tell(context().room, msg::ServerChanged{index_, state, tools_, std::move(error)});
  }

  /// An optional server that has never taken these credentials is no reason to retire the rest.
  void report_refusal() {
    if (server_->renewable && (tools_ || server_->spec.required))
      tell(context().room, msg::CredentialsRefused{index_});
  }

  void warn(Error error) {
    tell(context().feed,
         msg::Report{context().tenancy.claim->generation(), {}, event::Warning{std::move(error)}});
  }

  std::size_t index_;
  std::shared_ptr<const SnapshotServer> server_;
  ServerErrors errors_;
  Phase phase_ = Phase::down;
  ServerState reported_ = ServerState::connecting;
  /// The wait for its own request, for the next listing or for the next attempt.
  Timer timer_{*this};

  std::shared_ptr<Channel> channel_;
  msg::ChannelId channel_id_;
  bool paused_ = false;
  bool owes_resume_ = false;

  RestartPacing restarts_;
  bool revived_ = false;
  bool close_failed_ = false;

  std::uint64_t own_requests_ = 0;
  RequestId own_request_;
  bool declares_tools_ = false;
  std::optional<mcp::ToolListing> listing_;
  RelistPacing relistings_;
  bool tools_stale_ = false;
  ServerTools tools_;
  std::set<std::string> followed_;

  UpstreamCalls calls_{*this};
};

} // namespace

msg::Connection spawn_connection(caf::actor_system& system, ChildContext context,
                                 std::shared_ptr<const Snapshot> snapshot, std::size_t server,
                                 std::optional<Era> remembered) {
  return spawn_actor<ConnectionActor>(
      system, {std::move(context), std::move(snapshot), server, remembered});
}

} // namespace roomhost
