#include "story.hpp"

#include <roomhost/actors/webhooks/sender.hpp>

// A webhook's sender, between an outbox and a receiver that each answer when the story says.

namespace roomhost::test {
namespace {

struct SenderStory : Script, Receiver, Outbox {
  SenderStory() { advance(0ms); }
  ~SenderStory() override {
    caf::anon_send_exit(sender, caf::exit_reason::kill);
    run();
  }

  WallTime wall_time() const override { return WallTime{now_} + 100h; }
  void post(const WebhookDelivery& delivery, Handler<void> done) override {
    ++posts;
    posting[delivery.id.value] = std::move(done);
  }
  void on_attempt(const WebhookDelivery&, DeliveryOutcome outcome, const Result<void>&) override {
    outcomes.push_back(outcome);
  }
  void on_round(const Result<OutboxAnswer>&) override {}
  void on_sender_ended() override { ended = true; }

  void subscribe(Subscribers) override { FAIL(); }
  void sweep(WallTime, Handler<std::size_t>) override { FAIL(); }
  void exchange(OutboxRound asked, Handler<OutboxAnswer> done) override {
    REQUIRE(!answer_round);
    round = std::move(asked);
    answer_round = std::move(done);
  }

  void pass(Millis time) {
    now_ += time;
    advance(time);
  }

  void answer(Result<OutboxAnswer> result = OutboxAnswer{}) {
    REQUIRE(answer_round);
    std::exchange(answer_round, nullptr)(std::move(result));
    run();
  }

  void hand_out(std::uint64_t id, std::uint64_t failures = 0, Millis age = {}) {
    answer(OutboxAnswer{{{{id}, {"a"}, "msg", wall_time() - age, failures}}});
  }

  void reply(std::uint64_t id, const Result<void>& result = {}) {
    posting.extract(id).mapped()(result);
    run();
  }

  template <class M>
  void tell(M message) {
    caf::anon_send(sender, message);
    run();
  }

  const Error refused{Errc::unavailable, "answered 500"};
  OutboxRound round;
  Handler<OutboxAnswer> answer_round;
  std::map<std::uint64_t, Handler<void>> posting;
  std::vector<DeliveryOutcome> outcomes;
  int posts = 0;
  bool ended = false;
  Millis now_{};
  msg::WebhookSender sender = spawn_webhook_sender(stage().system(), {{"r"}, *this, *this});
};

} // namespace

TEST_CASE_METHOD(SenderStory, "retries come at growing delays, and the last after a day", "[I2]") {
  Millis age{};
  std::vector<Millis> delays;
  while (round.finished.empty()) {
    hand_out(1, delays.size(), age);
    reply(1, refused);
    for (const auto& [id, postponed] : round.postponed) {
      age += delays.emplace_back(std::chrono::duration_cast<Millis>(postponed.until - wall_time()));
      CHECK(postponed.failures == delays.size());
    }
  }
  CHECK(delays.front() == 1s);
  CHECK(std::is_sorted(delays.begin(), delays.end() - 1));
  CHECK(std::ranges::max(delays) == 1h);
  CHECK(age == 24h);
  CHECK(std::ranges::count(outcomes, DeliveryOutcome::failed) == std::ssize(delays));
  CHECK(outcomes.back() == DeliveryOutcome::given_up);
}

TEST_CASE_METHOD(SenderStory, "an entry that has waited for days still gets its attempt", "[I2]") {
  hand_out(1, 0, 48h);
  reply(1);
  CHECK(outcomes == std::vector{DeliveryOutcome::delivered});
}

TEST_CASE_METHOD(SenderStory, "a slow post keeps its claim and its place", "[I2]") {
  const auto places = round.wanted;
  hand_out(1, 2);
  pass(1s);
  CHECK(round.wanted == places - 1);
  CHECK(round.postponed.at({1}).until == wall_time() + 4s);
  CHECK(round.postponed.at({1}).failures == 2);
  if (GENERATE(false, true))
    reply(1);
  hand_out(1);
  CHECK(posts == 1);
}

TEST_CASE_METHOD(SenderStory, "outcomes outlast a round that fails", "[I2]") {
  const bool busy = GENERATE(false, true);
  answer(OutboxAnswer{{{{1}, {"a"}, "one", wall_time()}, {{2}, {"b"}, "two", wall_time()}}});
  pass(1s);
  reply(1);
  answer();
  answer(Error{busy ? Errc::conflict : Errc::storage_failed, "not now"});
  CHECK(!answer_round);
  pass(busy ? 50ms : 1s);
  CHECK(round.finished == std::set<DeliveryId>{{1}});
  answer();
  pass(1s);
  reply(2, refused);
  answer(Error{Errc::storage_failed, "not now"});
  CHECK(round.postponed.at({2}).failures == 1);
}

TEST_CASE_METHOD(SenderStory, "new entries cost no round while the receiver fails", "[I2]") {
  answer();
  tell(msg::DeliveriesQueued{});
  hand_out(1);
  reply(1, refused);
  answer();
  tell(msg::DeliveriesQueued{});
  CHECK(!answer_round);
  pass(1s);
  hand_out(1, 1);
  reply(1);
  tell(msg::DeliveriesQueued{});
  answer();
  CHECK(answer_round);
}

TEST_CASE_METHOD(SenderStory, "a closing sender records what was under way, or leaves it", "[I2]") {
  hand_out(1);
  tell(msg::CloseSender{});
  if (GENERATE(false, true)) {
    reply(1);
    CHECK((round.wanted == 0 && round.finished.contains({1})));
    CHECK(!ended);
    answer();
  } else {
    pass(1999ms);
    CHECK(!ended);
    pass(1ms);
  }
  CHECK(ended);
}

} // namespace roomhost::test
