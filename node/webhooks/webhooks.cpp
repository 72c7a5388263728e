#include <roomhost/node/webhooks/webhooks.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/webhooks/http_receiver.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// The first waits as long, so that after a long stop each delivery still gets its attempt.
constexpr Millis between_sweeps = std::chrono::hours{1};
constexpr std::chrono::days longest_in_outbox{3};

} // namespace

Webhooks::Webhooks(Parts parts) : parts_{parts} {
  if (parts_.outbox)
    next_sweep_.set(between_sweeps, [this] { sweep(); });
}

Webhooks::~Webhooks() = default;

void Webhooks::configure(const std::vector<WebhookSettings>& webhooks) {
  if (!parts_.outbox)
    return;
  Subscribers subscribers{.on_queued = [this] {
    for (auto* receiver : listed_)
      receiver->on_queued();
  }};
  const auto before = std::exchange(listed_, {});
  for (const auto& webhook : webhooks) {
    const ReceiverId id{sha256_hex(webhook.url).substr(0, 16)};
    subscribers.types.emplace(id, webhook.types);
    auto& receiver = receiver_for(id);
    receiver.configure(webhook, listed_.size());
    listed_.push_back(&receiver);
  }
  for (auto* receiver : before)
    if (!subscribers.types.contains(receiver->id()))
      receiver->close();
  parts_.outbox->subscribe(std::move(subscribers));
}

HttpReceiver& Webhooks::receiver_for(const ReceiverId& id) {
  for (const auto& receiver : receivers_)
    if (receiver->id() == id && !receiver->closing())
      return *receiver;
  const auto place = receivers_.emplace(receivers_.end());
  *place = std::make_unique<HttpReceiver>(parts_, id, [this, place] {
    receivers_.erase(place);
    if (receivers_.empty() && on_closed_)
      std::exchange(on_closed_, nullptr)();
  });
  return **place;
}

void Webhooks::close(std::function<void()> done) {
  next_sweep_.cancel();
  if (receivers_.empty())
    return done();
  on_closed_ = std::move(done);
  for (auto* receiver : std::exchange(listed_, {}))
    receiver->close();
}

std::vector<std::size_t> Webhooks::pending() const {
  std::vector<std::size_t> counts(listed_.size());
  std::ranges::transform(listed_, counts.begin(), &HttpReceiver::pending);
  return counts;
}

void Webhooks::sweep() {
  next_sweep_.set(between_sweeps, [this] { sweep(); });
  const auto swept = [this](const Result<std::size_t>& count) {
    if (!count || *count == 0)
      return;
    parts_.metrics.record_webhooks_given_up(*count);
    parts_.log.note(LogLevel::error,
                    fmt::format("gave up webhooks that had waited for {} days (entries: {})",
                                longest_in_outbox.count(), *count));
    if (next_sweep_.pending())
      sweep();
  };
  parts_.outbox->sweep(WallTime::clock::now() - longest_in_outbox, swept);
}

} // namespace roomhost::serve
