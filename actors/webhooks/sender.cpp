#include <roomhost/actors/webhooks/sender.hpp>

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/backoff.hpp>

namespace roomhost {

namespace msg {

struct RoundEnded {
  Result<OutboxAnswer> answer;
};

struct Posted {
  DeliveryId id;
  Result<void> result;
};

} // namespace msg

namespace {

constexpr std::size_t most_posts_at_once = 32;
constexpr Millis between_polls{1000};
constexpr Millis wait_for_another_round{50};
/// Each poll renews it, so it runs out only when its sender is gone or cut off.
constexpr Millis claim_time{4000};
constexpr Backoff delivery_retries{std::chrono::seconds{1}, std::chrono::hours{1}};
constexpr Millis delivery_patience = std::chrono::hours{24};
constexpr Millis closing_patience{2000};

class SenderActor final : public Actor {
public:
  static constexpr const char* name = "sender";
  using Handle = AcceptsAll<msg::WebhookSender, Accepts<msg::RoundEnded, msg::Posted>>;
  using Setup = SenderSetup;

  SenderActor(caf::scheduled_actor& self, Setup setup) : Actor{self}, setup_{std::move(setup)} {
    poll_.start(Millis{0}, [this] { poll(); });
  }

  ~SenderActor() override { setup_.receiver.on_sender_ended(); }

  /// A receiver that is down must not cost the store a round for each entry.
  void on(msg::DeliveriesQueued&) { round_due_ = round_due_ || !failing_; }

  void on(msg::CloseSender&) {
    if (!std::exchange(closing_, true))
      deadline_.start(closing_patience, [this] { quit(); });
  }

  void on(msg::Posted& posted) {
    const auto delivery = std::move(posting_.extract(posted.id).mapped());
    const auto now = setup_.receiver.wall_time();
    const auto last_try = delivery.queued_at + delivery_patience;
    const auto outcome = posted.result    ? DeliveryOutcome::delivered
                         : now < last_try ? DeliveryOutcome::failed
                                          : DeliveryOutcome::given_up;
    if (outcome == DeliveryOutcome::failed) {
      const auto failures = delivery.failures + 1;
      const auto retry = now + delivery_retries.after(static_cast<unsigned>(failures));
      next_.postponed[delivery.id] = {std::min(retry, last_try), failures};
    } else {
      next_.finished.insert(delivery.id);
    }
    failing_ = !posted.result;
    round_due_ = true;
    setup_.receiver.on_attempt(delivery, outcome, posted.result);
  }

  void on(msg::RoundEnded& ended) {
    auto round = *std::exchange(running_, std::nullopt);
    if (ended.answer) {
      for (const auto& delivery : ended.answer->claimed)
        post(delivery);
    } else {
      // Outcomes that came meanwhile are the newer, and stay.
      next_.finished.merge(round.finished);
      next_.postponed.merge(round.postponed);
      next_.counts = next_.counts || round.counts;
      if (ended.answer.error().code == Errc::conflict)
        return pause_.start(wait_for_another_round, [this] { round_due_ = true; });
    }
    setup_.receiver.on_round(ended.answer);
  }

  void settle() override {
    if (running_)
      return;
    if (closing_ && posting_.empty() && next_.finished.empty() && next_.postponed.empty())
      quit();
    else if (round_due_ && !pause_.running())
      begin_round();
  }

private:
  void poll() {
    round_due_ = next_.counts = true;
    poll_.start(between_polls, [this] { poll(); });
  }

  void begin_round() {
    round_due_ = false;
    auto& round = running_.emplace(std::exchange(next_, {}));
    round.receiver = setup_.id;
    round.now = setup_.receiver.wall_time();
    round.wanted = closing_ ? 0 : most_posts_at_once - posting_.size();
    round.claimed_until = round.now + claim_time;
    if (round.counts)
      for (const auto& [id, delivery] : posting_)
        round.postponed[id] = {round.claimed_until, delivery.failures};
    setup_.outbox.exchange(round, mailer<msg::RoundEnded>());
  }

  /// It is handed out again if its claim ran out while the store was slow.
  void post(const WebhookDelivery& delivery) {
    const auto id = delivery.id;
    if (!next_.finished.contains(id) && !next_.postponed.contains(id) &&
        posting_.try_emplace(id, delivery).second)
      setup_.receiver.post(delivery, mailer<msg::Posted>(id));
  }

  Setup setup_;
  std::map<DeliveryId, WebhookDelivery> posting_;
  /// The outcomes that the outbox has yet to be told.
  OutboxRound next_;
  std::optional<OutboxRound> running_;
  bool round_due_ = false;
  /// The last attempt failed.
  bool failing_ = false;
  bool closing_ = false;
  Timer poll_{*this};
  Timer pause_{*this};
  Timer deadline_{*this};
};

} // namespace

msg::WebhookSender spawn_webhook_sender(caf::actor_system& system, SenderSetup setup) {
  return spawn_actor<SenderActor>(system, std::move(setup));
}

} // namespace roomhost
