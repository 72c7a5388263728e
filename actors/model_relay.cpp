#include <roomhost/actors/model_relay.hpp>

#include <roomhost/actors/budget.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/actors/spans.hpp>

#include <deque>

namespace roomhost {
namespace {

/// So also how many can pass a budget.
constexpr std::size_t most_under_way = 8;

std::string_view error_type_of(const model_request::Ended& ended) {
  using enum model_request::Ended::Trouble;
  switch (ended.trouble) {
  case key_refused:
    return name_of(Errc::credentials_refused);
  case rate_limited:
    return "rate_limited";
  case provider_failed:
    return "provider_failed";
  case none:
    break;
  }
  if (ended.left)
    return name_of(Errc::cancelled);
  return ended.detail.empty() ? "" : "request_refused";
}

class ModelRelayActor final : public ResourceOwner {
public:
  static constexpr const char* name = "relay";
  using Handle = AcceptsAll<msg::ModelRelay, Accepts<msg::ModelReported, msg::ResourceClosed>>;
  using Setup = ModelRelaySetup;

  ModelRelayActor(caf::scheduled_actor& self, Setup setup)
      : ResourceOwner{self, std::move(setup.context)}, setup_{std::move(setup)} {
    const auto opened = context().world->relay_model(setup_.options, mailer<msg::ModelReported>());
    if (opened)
      hold(relay_ = *opened);
    tell(setup_.room,
         opened ? msg::RelayOpened{relay_->access()} : msg::RelayOpened{opened.error()});
  }

  using ResourceOwner::on;

  void on(msg::SpentBefore& before) { room_spent_ = before.usage; }
  void on(msg::SetBudget& set) { budget_ = set.budget; }

  void on(msg::MeterTurn& meter) {
    if (turn_)
      stop_all({Errc::cancelled, "another turn has begun"});
    turn_ = std::move(meter.turn);
    turn_spent_ = meter.spent;
    turn_trace_ = std::move(meter.trace);
    turn_stopped_ = false;
  }

  void on(msg::StopRequests&) {
    if (sender() != turn_.address())
      return;
    turn_stopped_ = true;
    stop_all(turn_is_over());
  }

  void on(msg::ModelReported& reported) {
    if (!dismissed())
      std::visit([this](auto& report) { take(report); }, reported.report);
  }

  void settle() override {
    while (room_spent_ && !waiting_.empty() && under_way_.size() < most_under_way) {
      auto next = std::move(waiting_.front());
      waiting_.pop_front();
      decide(next);
    }
  }

private:
  struct Request {
    std::string model;
    /// The best that is known. Unset if it is free.
    std::optional<Usage> usage;
    /// Null before the generation's first.
    msg::ModelUser turn;
    /// It only counts tokens.
    bool free = !usage;
    OpenSpan span;
  };

  static Error turn_is_over() { return {Errc::cancelled, "the turn was stopped"}; }

  void take(model_request::Arrived& arrived) { waiting_.push_back(std::move(arrived)); }

  void take(model_request::Refused& refused) {
    tell(turn_, msg::ModelFailed{"the relay refused its request: " + refused.error.detail, true});
    tell(setup_.room, msg::RelayNoticed{"request_refused", std::move(refused.error.detail)});
  }

  void take(model_request::Counted& counted) {
    const auto request = under_way_.find(counted.id);
    if (request == under_way_.end() || !request->second.usage)
      return;
    request->second.usage = counted.usage;
    // The agent may act on a reply before its last byte, so the count must not wait for that.
    if (!counted.usage.estimated)
      charge(counted.id, request->second, {});
  }

  void take(model_request::Ended& ended) {
    using Trouble = model_request::Ended::Trouble;
    std::erase_if(waiting_, [&](const auto& each) { return each.id == ended.id; });
    auto gone = under_way_.extract(ended.id);
    if (!gone)
      return;
    auto& request = gone.mapped();
    if (request.usage)
      request.usage = ended.usage.value_or(Usage{});
    charge(ended.id, request, error_type_of(ended));
    const auto detail = "the model's provider " + ended.detail;
    if (!request.free && !ended.detail.empty())
      tell(request.turn, msg::ModelFailed{detail});
    if (ended.trouble == Trouble::key_refused) {
      if (setup_.renewable)
        tell(setup_.room, msg::KeyRefused{});
      tell(request.turn, msg::ModelDenied{{Errc::credentials_refused, detail, setup_.renewable}});
    } else if (ended.trouble != Trouble::none) {
      tell(setup_.room, msg::RelayNoticed{"provider_error", detail});
    }
  }

  void decide(const model_request::Arrived& arrived) {
    if (turn_stopped_)
      return relay_->stop(arrived.id, turn_is_over());
    auto allowed = check_room_budget(budget_, *room_spent_);
    if (allowed)
      allowed = check_turn_budget(budget_, turn_spent_);
    if (!allowed) {
      begin_span(arrived).end(name_of(allowed.error().code));
      tell(turn_, msg::ModelDenied{allowed.error()});
      return relay_->stop(arrived.id, allowed.error());
    }
    auto& request = under_way_[arrived.id] = {arrived.model, arrived.estimate, turn_};
    request.span = begin_span(arrived);
    if (request.usage)
      report(arrived.id, request, true);
    relay_->pass(arrived.id);
  }

  /// One that only counts tokens has none.
  OpenSpan begin_span(const model_request::Arrived& arrived) const {
    const auto* tracer = context().world->tracer();
    if (tracer == nullptr || !arrived.estimate)
      return {};
    return spans::begin_model_request({*tracer, context().room_id, turn_trace_},
                                      setup_.options.provider, arrived.model);
  }

  /// Once for each request.
  void charge(ModelRequestId id, Request& request, std::string_view error_type) {
    if (!request.usage)
      return;
    const auto usage = report(id, request, false);
    request.usage.reset();
    spans::end_model_request(request.span, usage, error_type);
    *room_spent_ += usage;
    if (request.turn == turn_)
      turn_spent_ += usage;
  }

  Usage report(ModelRequestId id, const Request& request, bool open) const {
    const msg::ModelUsed used{id.value, request.model,
                              priced(*request.usage, setup_.options.provider, request.model), open};
    tell(setup_.room, used);
    tell(request.turn, used);
    return used.usage;
  }

  void stop_all(const Error& why) {
    for (auto& [id, request] : std::exchange(under_way_, {})) {
      charge(id, request, name_of(why.code));
      relay_->stop(id, why);
    }
    for (const auto& request : std::exchange(waiting_, {}))
      relay_->stop(request.id, why);
  }

  void on_dismissed(const Error& why) override { stop_all(why); }

  Setup setup_;
  std::shared_ptr<ModelRelay> relay_;
  Budget budget_ = context().settings->budget;
  std::deque<model_request::Arrived> waiting_;
  std::map<ModelRequestId, Request> under_way_;

  /// By the requests that are over. An estimate may be far too high, and must not refuse another.
  std::optional<Usage> room_spent_;
  Usage turn_spent_;
  msg::ModelUser turn_;
  TraceContext turn_trace_;
  bool turn_stopped_ = false;
};

} // namespace

msg::ModelRelay spawn_model_relay(caf::actor_system& system, ModelRelaySetup setup) {
  return spawn_actor<ModelRelayActor>(system, std::move(setup));
}

} // namespace roomhost
