#include <roomhost/actors/connection/connection.hpp>

#include <roomhost/actors/connection/notices.hpp>
#include <roomhost/actors/connection/subscriptions.hpp>
#include <roomhost/actors/connection/upstream_calls.hpp>
#include <roomhost/actors/connection/upstream_handshake.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/mcp/definitions.hpp>

namespace roomhost {
namespace {

/// Room for the envelope around a result, and for a page of tools however low `resultBytes` is.
constexpr std::size_t envelope_bytes = 64 * kib;
constexpr std::size_t least_message_bytes = 4 * mib;

msg::ServerOffer offer_of(const mcp::Greeting& greeting) {
  return {greeting.era, greeting.prompts, greeting.resources, greeting.subscriptions,
          greeting.completions};
}

//   down ──▶ greeting ──▶ listing ──▶ ready
//     ▲          ▲                      │ the MCP session expired
//     │          └──────────────────────┤
//     └─────── any failure ─────────────┘
class ConnectionActor final : public ResourceOwner {
public:
  static constexpr const char* name = "connection";
  using Handle =
      AcceptsAll<Accepts<msg::Received, msg::ResourceClosed, msg::InputAnswered>, msg::Connection>;
  struct Setup {
    ChildContext context;
    std::shared_ptr<const Snapshot> snapshot;
    std::size_t server;
    std::optional<Era> remembered;
  };

  ConnectionActor(caf::scheduled_actor& self, Setup setup)
      : ResourceOwner{self, std::move(setup.context)}, index_{setup.server},
        server_{setup.snapshot, &setup.snapshot->servers[index_]},
        handshake_{upstream_, setup.remembered,
                   [this](Result<mcp::Greeting> greeting) { take_greeting(std::move(greeting)); }} {
    open();
  }

  using ResourceOwner::on;

  void on(msg::Invoke& call) { calls_.add(std::move(call)); }
  void on(msg::Revoke& revoke) {
    if (!dismissed())
      calls_.revoke(revoke.call);
  }
  void on(msg::InputAnswered& answered) {
    if (!dismissed())
      calls_.take_input(answered.id, std::move(answered.answer));
  }
  void on(msg::Follow& follow) { subscriptions_.follow(std::move(follow.uris)); }
  void on(msg::PauseReading& pause) { paused_ = pause.paused; }
  void on(msg::Revive&) {
    revived_ = phase_ == Phase::down;
    // The sign-in for more scopes may be done. If not, the next call that needs them says so.
    if (phase_ == Phase::ready && !sign_in_url_.empty())
      report(ServerState::ready);
  }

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
      if (!subscriptions_.catching_up())
        calls_.send_waiting();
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
        std::max(limits().result_bytes + envelope_bytes, least_message_bytes),
        limits().json_depth,
        std::nullopt,
        errors_.secrets(),
        context().room_id,
        server_->spec.name};
    const ChannelSink sink = mailer<msg::Received>(++channel_id_);
    auto& world = *context().world;
    if (const auto* stdio = std::get_if<StdioServer>(&server_->spec.link))
      channel_ = world.launch(server_process(*stdio, context().launch_context.claim->workspace(),
                                             world.host_context().environment),
                              context().launch_context, options, sink);
    else if (const auto* functions = std::get_if<FunctionServer>(&server_->spec.link))
      channel_ = world.serve(*functions,
                             {context().room_id, context().launch_context.claim->generation(),
                              context().launch_context.claim->workspace()},
                             options, sink);
    else
      channel_ = world.connect(std::get<HttpServer>(server_->spec.link), options, sink);
    hold(channel_);
    if (!std::exchange(retry_at_once_, false))
      report(ServerState::connecting);
    greet();
  }

  void greet() {
    forget_own_request();
    phase_ = Phase::greeting;
    calls_.begin_session();
    subscriptions_.end();
    handshake_.begin();
    start_deadline();
  }

  void start_deadline() {
    timer_.start(server_->spec.start_timeout.value_or(limits().start_timeout), [this] {
      if (phase_ == Phase::greeting)
        go_down(handshake_.give_up_waiting());
      else
        take_page(errors_.too_slow("tools/list"));
    });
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
    handshake_.stop();
    subscriptions_.end();
    notices_.clear();
    listing_.reset();
    own_request_ = {};
    owes_resume_ = revived_ = false;
    timer_.stop();
  }

  void plan_restart() {
    // A required server that never came up has failed the start.
    const bool wanted = (tools_ || !server_->spec.required || retry_at_once_) &&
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
    if (std::exchange(retry_at_once_, false))
      report(ServerState::failed, error);
    calls_.fail_all(error);
    restarts_.failed(now());
    revived_ = false;
  }

  void on_dismissed(const Error& /*why*/) override { disconnect(); }

  // -- What arrives -----------------------------------------------------------------------------

  void take(Json& message) { take_messages(message, {}); }
  void take(Related& related) { take_messages(related.message, related.request); }

  void take_messages(const Json& message, RequestId related) {
    for (auto& each : mcp::read_server_messages(message))
      if (channel_)
        std::visit([this, related](auto& read) { this->hear(read, related); }, each);
  }

  void hear(mcp::Response& response, RequestId) {
    const auto id = response.id;
    if (!is_own(id) && std::max(response.result.text().size(), response.error.text().size()) >
                           limits().result_bytes)
      return take_answer(id, errors_.unreadable(Unreadable::Cause::too_large));
    const bool outdated =
        response.error.present() && upstream_.dialect.is_outdated_by(response.error);
    auto result = errors_.result_of(std::move(response), method_of(id));
    if (!outdated || !(id == own_request_ || calls_.contains(id)))
      return take_answer(id, std::move(result));
    // It is about this hop, so the caller must not take it for the room's own.
    result.error().upstream.clear();
    if (!renew_session(id, calls_.contains(id)))
      take_answer(id, std::move(result));
  }

  void hear(mcp::Progress& progress, RequestId) {
    calls_.progress(progress.id, std::move(progress.params));
  }

  void hear(mcp::InputWanted& wanted, RequestId related) {
    calls_.take_request(std::move(wanted), related);
  }

  void hear(mcp::Reply& reply, RequestId) {
    channel_->send({std::move(reply.line), {}, Outgoing::Role::advisory});
  }

  void hear(mcp::ServerCancelled& cancelled, RequestId) {
    if (upstream_.dialect.has_session())
      calls_.take_cancellation(cancelled.key);
    else if (subscriptions_.contains(cancelled.ours))
      subscriptions_.take_end(cancelled.ours, nullptr);
  }

  void hear(mcp::ListenAcknowledged& listen, RequestId) {
    using Opened = UpstreamSubscriptions::Opened;
    const auto opened = subscriptions_.take_acknowledgement(listen.id);
    if (opened == Opened::after_a_gap)
      announce_unseen_changes();
    // Over HTTP the listing can overtake the listen, and a change between the two is told to
    // nobody.
    if (opened == Opened::after_a_gap || (opened == Opened::first && phase_ == Phase::ready))
      tools_stale_ = tools_stale_ || upstream_.dialect.greeting().tools_change;
  }

  void hear(Notice& notice, RequestId related) {
    using Kind = Notice::Kind;
    const auto kind = notice.kind;
    if (kind == Kind::tools_changed)
      tools_stale_ = true;
    else if (!(kind == Kind::log && calls_.take_log(notice, related)) &&
             !(kind == Kind::elicitation_complete && calls_.take_completed_elicitation(notice)) &&
             !(kind == Kind::resource_updated && subscriptions_.followed().empty()))
      notices_.add(std::move(notice));
  }

  /// For a time the server could not tell of any.
  void announce_unseen_changes() {
    const auto& greeting = upstream_.dialect.greeting();
    if (greeting.prompts)
      notices_.add({Notice::Kind::prompts_changed});
    if (greeting.resources)
      notices_.add({Notice::Kind::resources_changed});
    if (greeting.subscriptions)
      for (const auto& uri : subscriptions_.followed())
        notices_.add({Notice::Kind::resource_updated, JsonObject{}.add("uri", uri).json()});
  }

  void take(Unreadable& unreadable) {
    if (unreadable.answers)
      take_answer(unreadable.answers, errors_.unreadable(unreadable.cause));
  }

  void take(RequestFailed& failed) {
    using Cause = RequestFailed::Cause;
    const auto id = failed.request;
    const bool of_call = calls_.contains(id);
    // With no id it is the session's own event stream.
    if (id && !is_own(id) && !of_call)
      return;
    if (failed.cause == Cause::sign_in_required || failed.cause == Cause::scope_required)
      return take_sign_in(failed, of_call);
    if (failed.cause == Cause::unauthorized)
      report_refusal();
    if (failed.cause == Cause::session_expired && !subscriptions_.contains(id) &&
        renew_session(id, of_call))
      return;
    const auto error = errors_.about({Errc::server_failed, failed.detail, failed.retryable});
    const bool tells_of_era =
        failed.cause == Cause::unknown_outcome || failed.cause == Cause::session_expired;
    if (of_call)
      calls_.fail(id, error, failed.cause == Cause::unknown_outcome);
    else if (handshake_.contains(id) && !tells_of_era)
      go_down(error);
    else if (id)
      take_answer(id, error);
  }

  /// A server that lacks only a scope stays up for all that does not need it.
  void take_sign_in(const RequestFailed& failed, bool of_call) {
    const auto error = want_sign_in(failed.detail, failed.sign_in_url);
    if (of_call)
      calls_.fail(failed.request, error, false);
    if (failed.cause == RequestFailed::Cause::sign_in_required) {
      report_refusal();
      go_down(error);
    } else if (handshake_.contains(failed.request)) {
      go_down(error);
    } else if (!of_call) {
      take_answer(failed.request, error);
    }
  }

  void take(ChannelEnded& ended) {
    if (ended.cause == ChannelEnded::Cause::sign_in_required) {
      report_refusal();
      return go_down(want_sign_in(ended.detail, ended.sign_in_url));
    }
    if (ended.cause == ChannelEnded::Cause::unauthorized)
      report_refusal();
    if (ended.cause == ChannelEnded::Cause::other &&
        std::holds_alternative<StdioServer>(server_->spec.link) && handshake_.blames_the_probe())
      return start_over();
    const bool lost = ended.cause == ChannelEnded::Cause::guard_lost;
    go_down(handshake_.explain(errors_.about(
        {lost ? Errc::guard_lost : Errc::server_failed, ended.detail, ended.retryable})));
  }

  /// It counts as the same attempt, so nobody hears of it.
  void start_over() {
    disconnect();
    retry_at_once_ = revived_ = true;
    let_go();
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

  bool is_own(RequestId id) const {
    return id == own_request_ || handshake_.contains(id) || subscriptions_.contains(id);
  }

  std::string_view method_of(RequestId id) const {
    if (handshake_.contains(id))
      return handshake_.method_of(id);
    if (subscriptions_.contains(id))
      return "a subscription";
    return id == own_request_ ? "tools/list" : "the call";
  }

  void take_answer(RequestId id, Result<Json> result) {
    if (handshake_.contains(id)) {
      handshake_.take(id, result);
    } else if (id == own_request_) {
      take_page(result);
    } else if (subscriptions_.contains(id)) {
      if (!result && !result.error().upstream.empty())
        warn({result.error().code, result.error().detail});
      subscriptions_.take_end(id, result ? nullptr : &result.error());
    } else {
      mcp::Omissions omissions;
      if (const auto method = calls_.method_of(id); method && result)
        result = mcp::mend_page(*method, std::move(*result), omissions);
      warn_of(omissions);
      calls_.answer(id, std::move(result));
    }
  }

  void forget_own_request() {
    upstream_.drop(std::exchange(own_request_, {}));
    listing_.reset();
    timer_.stop();
  }

  void take_greeting(Result<mcp::Greeting> greeting) {
    if (!greeting)
      return go_down(greeting.error());
    upstream_.dialect.adopt(*greeting);
    if (upstream_.dialect.has_session())
      channel_->send({mcp::Dialect::initialized(),
                      {},
                      Outgoing::Role::confirms_session,
                      greeting->protocol_version});
    phase_ = Phase::listing;
    subscriptions_.begin();
    list();
  }

  void take_page(const Result<Json>& result) {
    const bool refused = !result && !result.error().upstream.empty();
    const bool has_none = !upstream_.dialect.greeting().tools &&
                          (refused || (result && !(*result)["tools"].is_array()));
    if (has_none || (refused && listing_->follows_empty_cursor()))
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

  void list() {
    tools_stale_ = false;
    listing_.emplace(server_->spec, *context().settings);
    if (upstream_.dialect.may_have_tools())
      request_page();
    else
      take_tools();
  }

  void request_page() {
    own_request_ = upstream_.next_request();
    upstream_.send(own_request_, upstream_.dialect.list_tools(own_request_, listing_->cursor()));
  }

  void plan_relisting() {
    if (!tools_stale_ || timer_.running())
      return;
    timer_.start(relistings_.next_delay(now()), [this] {
      start_deadline();
      list();
    });
  }

  void take_tools() {
    auto left_out = listing_->omissions();
    auto tools = upstream_.dialect.admit(listing_->take(), left_out);
    const bool came_back = tools_ && phase_ != Phase::ready;
    const auto offer_before = std::exchange(offer_, offer_of(upstream_.dialect.greeting()));
    const bool changed = !tools_ || *tools != *tools_;
    if (changed)
      tools_ = std::move(tools);
    warn_of(left_out);
    if (came_back)
      announce_unseen_changes();
    own_request_ = {};
    forget_own_request();
    relistings_.listed(now());
    phase_ = Phase::ready;
    if (reported_ != ServerState::ready)
      restarts_.came_up(now());
    if (changed || offer_ != offer_before || reported_ != ServerState::ready)
      report(ServerState::ready);
  }

  void fail_listing(const Error& error) {
    if (phase_ != Phase::ready)
      return go_down({error.code, error.detail, error.retryable});
    warn({error.code, error.detail + "; its earlier tools stay"});
    forget_own_request();
    relistings_.listed(now());
  }

  // -- Reports ----------------------------------------------------------------------------------

  void report(ServerState state, std::optional<Error> error = std::nullopt) {
    reported_ = state;
    if (state == ServerState::ready)
      sign_in_url_.clear();
    tell(context().room, msg::ServerChanged{index_, state, tools_, std::move(error), offer_});
  }

  Error want_sign_in(const std::string& clause, const std::string& url) {
    if (!url.empty() && std::exchange(sign_in_url_, url) != url)
      tell(context().room, msg::SignInWanted{index_, url});
    return errors_.about({Errc::sign_in_required, clause});
  }

  /// An optional server that has never taken these credentials is no reason to retire the rest.
  void report_refusal() {
    if (server_->renewable && (tools_ || server_->spec.required))
      tell(context().room, msg::CredentialsRefused{index_});
  }

  void warn(Error error) {
    tell(context().feed, msg::Report{context().launch_context.claim->generation(),
                                     {},
                                     event::Warning{std::move(error)}});
  }

  /// Each is told once, however often the server is listed.
  void warn_of(const mcp::Omissions& omissions) {
    for (const auto& clause : omissions)
      if (omissions_.size() < mcp::most_omissions && omissions_.insert(clause).second)
        warn(errors_.about({Errc::invalid_catalog, errors_.secrets()->mask(clause)}));
  }

  std::size_t index_;
  std::shared_ptr<const SnapshotServer> server_;
  Upstream upstream_{*this, server_->spec, limits()};
  const ServerErrors& errors_ = upstream_.errors;
  Phase phase_ = Phase::down;
  ServerState reported_ = ServerState::connecting;
  /// The one that the room is showing.
  std::string sign_in_url_;
  /// The wait for its own request, for the next listing or for the next attempt.
  Timer timer_{*this};

  std::shared_ptr<Channel>& channel_ = upstream_.channel;
  msg::ChannelId channel_id_;
  bool paused_ = false;
  bool owes_resume_ = false;

  RestartPacing restarts_;
  bool revived_ = false;
  bool close_failed_ = false;
  bool retry_at_once_ = false;

  UpstreamHandshake handshake_;
  msg::ServerOffer offer_;
  /// For a page of tools.
  RequestId own_request_;
  std::optional<mcp::ToolListing> listing_;
  RelistPacing relistings_;
  bool tools_stale_ = false;
  ServerTools tools_;
  std::set<std::string> omissions_;

  UpstreamSubscriptions subscriptions_{upstream_};
  UpstreamNotices notices_{*this, [this](Notice notice) {
                             tell(context().room, msg::ServerNoticed{index_, std::move(notice)});
                           }};
  UpstreamCalls calls_{upstream_, context().launch_context.claim->workspace()};
};

} // namespace

msg::Connection spawn_connection(caf::actor_system& system, ChildContext context,
                                 std::shared_ptr<const Snapshot> snapshot, std::size_t server,
                                 std::optional<Era> remembered) {
  return spawn_actor<ConnectionActor>(
      system, {std::move(context), std::move(snapshot), server, remembered});
}

} // namespace roomhost
