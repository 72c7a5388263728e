#include <roomhost/actors/agent/agent.hpp>

#include <roomhost/actors/agent/bridged_calls.hpp>
#include <roomhost/actors/agent/conversation.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/actors/turn/turn.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <list>

namespace roomhost {
namespace {

constexpr Millis native_poll_interval{100};
/// An agent that takes none of its input for this long is taken to be waiting for ever.
constexpr Millis agent_stall_timeout{30'000};

class AgentActor final : public ResourceOwner {
public:
  static constexpr const char* name = "agent";
  using Handle = AcceptsAll<Accepts<msg::Received, msg::ToolMessages, msg::ConversationsRead,
                                    msg::ConversationsSaved, msg::ResourceClosed>,
                            msg::Agent>;
  using Setup = AgentSetup;

  AgentActor(caf::scheduled_actor& self, Setup setup)
      : ResourceOwner{self, std::move(setup.context)}, driver_{std::move(setup.plan.driver)},
        native_{std::move(setup.native)}, continues_{setup.plan.continues},
        conversation_{*this, context().world, setup.plan.folder, *context().settings->agent} {
    auto launch_context = context().launch_context;
    if (auto opened = setup.plan.needs_endpoint ? open_endpoint(launch_context) : Result<void>{};
        !opened) {
      tell(context().room, msg::AgentFailed{failure_ = opened.error()});
      return;
    }
    // Its frames wrap arguments and results, so they are nested a little deeper than those.
    const ChannelOptions options{setup.plan.max_line_bytes, limits().json_depth + 16,
                                 agent_stall_timeout, setup.plan.secrets};
    channel_ = context().world->launch(std::move(setup.plan.process), std::move(launch_context),
                                       options, mailer<msg::Received>(msg::ChannelId{}));
    hold(channel_);
    expect(start_deadline_, "start", &Limits::start_timeout);
  }

  using ResourceOwner::on;

  void on(msg::Received& received) {
    for (auto& incoming : received.batch) {
      if (!channel_)
        return;
      if (const auto* frame = std::get_if<Json>(&incoming))
        perform(driver_->read(*frame));
      else if (const auto* ended = std::get_if<ChannelEnded>(&incoming))
        fail(explain(*ended));
      else if (const auto* lost = std::get_if<Unreadable>(&incoming);
               lost != nullptr && lost->cause != Unreadable::Cause::malformed)
        fail({Errc::agent_failed, "the agent sent a frame that is too large or nested too deeply"});
    }
    if (channel_)
      channel_->resume();
  }

  void on(msg::ToolMessages& received) {
    for (auto& incoming : received.batch) {
      if (const auto* request = std::get_if<Related>(&incoming))
        perform(driver_->read_tool_message(request->request, request->message));
      else if (const auto* notice = std::get_if<Json>(&incoming))
        perform(driver_->read_tool_message({}, *notice));
      else if (const auto* left = std::get_if<RequestFailed>(&incoming))
        perform(driver_->end_tool_request(left->request, false));
    }
    if (endpoint_.channel)
      endpoint_.channel->resume();
  }

  void on(msg::ConversationsRead& read) {
    if (!channel_)
      return;
    if (!read.result)
      return fail(read.result.error());
    conversation_.on_read(std::move(*read.result));
    perform(driver_->start(continues_ ? conversation_.last_session() : AgentSession{},
                           endpoint_.access));
    // An agent that speaks first need not have waited for this.
    if (owner_)
      conversation_.on_prompted(owner_);
  }

  void on(msg::ConversationsSaved& saved) {
    if (channel_ && !saved.result)
      fail(saved.result.error());
  }

  void on(msg::OfferTools& offer) {
    if (!channel_)
      return;
    expect(start_deadline_, "accept its tools", &Limits::start_timeout);
    calls_.note_offer(offer.tools);
    perform(driver_->offer(offer.tools));
  }

  void on(msg::RunPrompt& run) {
    if (!channel_)
      return tell(run.turn, step::PromptEnded{TurnStatus::failed, "", failure_, true});
    prompting_ = run.turn;
    expect(stop_deadline_, "stop its own run", &Limits::close_timeout);
    if (run.first_prompt &&
        (conversation_.kind_changed() || !driver_->remembers(*run.first_prompt)))
      run.prompt = {run.first_prompt->text + "\n\n" + run.prompt.text, run.first_prompt->images};
    perform(driver_->prompt(run.prompt));
  }

  void on(msg::AbortRun&) {
    const auto& current = prompting_ ? prompting_ : owner_;
    if (!channel_ || current.address() != sender())
      return;
    // A prompt's abort is timed by its turn.
    if (!prompting_ && background_)
      expect(stop_deadline_, "stop its own run", &Limits::close_timeout);
    perform(driver_->abort());
  }

  void on(msg::GiveAnswer& given) {
    if (channel_)
      perform(driver_->answer(given.id, given.answer));
  }

  void on(msg::GivePermit& given) {
    if (channel_)
      perform(driver_->permit(given.request, given.allowed, given.remark));
  }

  void on(msg::Steer& steer, Promise<void> done) {
    if (!channel_ || prompting_.address() != done.asker())
      return done.answer(not_running());
    steerers_.push_back(std::move(done));
    perform(driver_->steer(steer.text));
  }

  void on(msg::ReadConversation&, Promise<Json> done) {
    if (!channel_)
      return done.answer(failure_);
    readers_.push_back(std::move(done));
    if (readers_.size() > 1)
      return;
    expect(read_deadline_, "give its conversation", &Limits::call_timeout);
    perform(driver_->read_conversation());
  }

  void on(msg::CallCleared& cleared) { calls_.on(cleared); }
  void on(msg::CallRemark& remark) { calls_.on(remark); }
  void on(msg::CallAside& heard) { calls_.on(heard); }

  void on(msg::CallProgressed& progressed) {
    if (const auto* call = calls_.find(progressed.ticket))
      if (auto line = driver_->progress_line(call->id, progressed.progress))
        send({std::move(*line), call->request, Outgoing::Role::advisory});
  }

  void on(msg::CallAnswered& answered) {
    auto ended = calls_.conclude(answered);
    if (!ended)
      return;
    const auto& [id, request] = ended->origin;
    send({.text = driver_->result_line(id, ended->result),
          .request = request,
          .receipt = std::move(ended->receipt)});
    if (request)
      perform(driver_->end_tool_request(request, true));
  }

private:
  Result<void> open_endpoint(LaunchContext& launch_context) {
    const bool sealed = launch_context.sandbox && launch_context.sandbox->restricts_network();
    const ChannelOptions options{limits().pending_bytes + 64 * kib, limits().json_depth + 16};
    auto opened = context().world->serve_tools(sealed, options, mailer<msg::ToolMessages>());
    if (!opened)
      return opened.error();
    endpoint_ = std::move(*opened);
    if (endpoint_.forward)
      launch_context.forwards.push_back(*std::exchange(endpoint_.forward, std::nullopt));
    return {};
  }

  /// The way that its call came.
  void send(Outgoing message) {
    (message.request ? endpoint_.channel : channel_)->send(std::move(message));
  }

  // -- The driver's steps -----------------------------------------------------------------------

  void perform(Steps steps) {
    for (auto& each : steps)
      if (channel_)
        std::visit([this](auto& step) { this->take(step); }, each);
  }

  void take(step::Write& write) { channel_->send({std::move(write.line)}); }
  void take(step::Broken& broken) { fail(broken.error); }
  void take(step::SessionOpened& opened) { conversation_.on(opened); }

  void take(step::Serve& serve) {
    if (serve.message.empty())
      return endpoint_.channel->withdraw(serve.request, {});
    endpoint_.channel->send({std::move(serve.message), serve.request,
                             serve.answers ? Outgoing::Role::plain : Outgoing::Role::advisory});
  }

  void take(step::Sleep& sleep) {
    alarm_.start(sleep.time, [this] { perform(driver_->wake()); });
  }

  /// Most steps are only for the turn to hear.
  template <Message M>
  void take(M& step) {
    tell(owner_, std::move(step));
  }

  void take(step::Up& up) {
    start_deadline_.stop();
    capabilities_ = up.capabilities;
    if (!native_)
      return tell(context().room, msg::AgentUp{.builtin_tools = std::move(up.builtin_tools),
                                               .capabilities = capabilities_,
                                               .starting = up.starting});
    up_ = now();
    poll();
  }

  void take(step::Offered& offered) {
    start_deadline_.stop();
    tell(context().room, std::move(offered));
  }

  void take(step::Prompted&) {
    stop_deadline_.stop();
    demonitor(owner_.address());
    owner_ = prompting_;
    monitor(owner_.address());
    conversation_.on_prompted(owner_);
  }

  void on_down(const caf::actor_addr& /*owner*/) override { owner_ = nullptr; }

  void take(step::PromptEnded& ended) {
    if (!background_)
      stop_deadline_.stop();
    tell(std::exchange(prompting_, nullptr), std::move(ended));
  }

  void take(step::Background& background) {
    background_ = background.busy;
    if (!background_ && !prompting_)
      stop_deadline_.stop();
    tell(context().room, background);
  }

  void take(step::Asked& asked) {
    if (owner_)
      tell(owner_, std::move(asked));
    else
      perform(driver_->answer(asked.id, std::nullopt));
  }

  void take(step::SteerHeld& steer) {
    const Error unsupported{Errc::unsupported,
                            "this agent takes no steer: cancel the turn, or send another"};
    steerers_.front().answer(steer.held        ? Result<void>{}
                             : steer.supported ? not_running()
                                               : unsupported);
    steerers_.pop_front();
  }

  void take(step::ToolStarted& started) {
    started.tool = calls_.as_offered(std::move(started.tool));
    tell(owner_, std::move(started));
  }

  void take(step::ToolProposed& proposed) {
    if (owner_)
      tell(owner_, std::move(proposed));
    else
      perform(driver_->permit(proposed.request, false, outside_any_turn().detail));
  }

  void take(step::ToolCalled& called) {
    if (const auto begun = calls_.begin(called); !begun)
      channel_->send({driver_->result_line(called.id, begun.error())});
  }

  void take(step::ToolCancelled& cancelled) { calls_.on(cancelled); }

  void take(step::Conversation& conversation) {
    read_deadline_.stop();
    for (auto& reader : std::exchange(readers_, {}))
      reader.answer(conversation.messages);
  }

  // -- Native delivery: the agent's tools are the only sign that a server is up -------------------

  void poll() {
    expect(start_deadline_, "list its tools", &Limits::start_timeout);
    perform(driver_->poll());
  }

  void take(step::Polled& polled) {
    std::vector<std::string> missing;
    bool waiting = false;
    for (const auto& server : native_->servers) {
      if (polled.tools[server.spec.name] > 0)
        continue;
      const auto timeout = server.spec.start_timeout.value_or(limits().start_timeout);
      // An agent that does not count tools has already waited for its servers.
      waiting = waiting || server.spec.required ||
                (polled.counted && now() - up_ < std::min(timeout, optional_server_grace));
      if (server.spec.required && now() - up_ >= timeout)
        missing.push_back(in_quotes(server.spec.name));
    }
    if (!missing.empty())
      return fail({Errc::server_failed,
                   fmt::format("the agent shows no tools from {}; a slow server needs a higher "
                               "startTimeoutMs, and one with no tools needs \"required\": false",
                               join(missing, ", ")),
                   true});
    if (waiting)
      return start_deadline_.start(native_poll_interval, [this] { poll(); });
    start_deadline_.stop();
    tell(context().room, msg::AgentUp{{}, std::move(polled.tools), polled.counted, capabilities_});
  }

  // -- Failing ----------------------------------------------------------------------------------

  void expect(Timer& timer, const char* action, Millis Limits::*limit) {
    timer.start(limits().*limit, [this, action, limit] {
      fail(over_limit(Errc::agent_failed, fmt::format("the agent did not {} in time", action),
                      limits(), limit));
    });
  }

  Error explain(const ChannelEnded& ended) const {
    if (ended.cause == ChannelEnded::Cause::guard_lost)
      return {Errc::guard_lost, "the agent " + ended.detail};
    const bool not_found = ended.cause == ChannelEnded::Cause::command_not_found;
    // A script whose interpreter `env` cannot find exits with 127.
    if (context().launch_context.sandbox &&
        (not_found || ended.detail.starts_with("exited with status 127")))
      return {Errc::agent_failed,
              fmt::format("the agent {}; a sandbox shows only the system's folders, so add those "
                          "that hold {} to sandbox.read",
                          ended.detail, kind_of(*context().settings->agent).programs)};
    auto error = driver_->explain_exit(not_found, ended.detail);
    error.retryable = ended.retryable;
    return error;
  }

  /// The room hears first, so that it gives the next turn to no dead agent.
  void fail(const Error& error) {
    tell(context().room, msg::AgentFailed{error});
    disconnect(error);
  }

  void on_dismissed(const Error& why) override { disconnect(why); }

  void disconnect(const Error& why) {
    if (!std::exchange(channel_, nullptr))
      return;
    failure_ = why;
    endpoint_ = {};
    for (auto* timer : {&start_deadline_, &stop_deadline_, &read_deadline_, &alarm_})
      timer->stop();
    calls_.clear();
    steerers_.clear();
    tell(std::exchange(prompting_, nullptr), step::PromptEnded{TurnStatus::failed, "", why, true});
    for (auto& reader : std::exchange(readers_, {}))
      reader.answer(why);
  }

  std::shared_ptr<AgentDriver> driver_;
  std::shared_ptr<const Snapshot> native_;
  bool continues_;
  AgentConversation conversation_;
  std::optional<AgentCapabilities> capabilities_;
  /// With no channel, unless the agent takes its tools there.
  ToolEndpoint endpoint_;
  /// Null once the agent is of no more use, as `failure_` says.
  std::shared_ptr<Channel> channel_;
  Error failure_;
  Time up_;
  Timer start_deadline_{*this};
  Timer stop_deadline_{*this};
  Timer read_deadline_{*this};
  Timer alarm_{*this};

  /// The turn whose prompt has not ended.
  msg::RunListener prompting_;
  /// The turn whose prompt left last. It owns whatever the agent does until the next one leaves.
  msg::RunListener owner_;
  bool background_ = false;

  BridgedCalls calls_{*this, context(), owner_};
  std::list<Promise<Json>> readers_;
  std::list<Promise<void>> steerers_;
};

} // namespace

msg::Agent spawn_agent(caf::actor_system& system, AgentSetup setup) {
  return spawn_actor<AgentActor>(system, std::move(setup));
}

} // namespace roomhost
