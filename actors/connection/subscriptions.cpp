#include <roomhost/actors/connection/subscriptions.hpp>

#include <roomhost/messages/backoff.hpp>

#include <algorithm>
#include <iterator>

namespace roomhost {
namespace {

constexpr std::size_t most_subscribes_at_once = 8;
constexpr Backoff relisten_delays{Millis{250}, Millis{30'000}};
/// A listen that lasted this long was in good order, and a proxy may have cut it.
constexpr Millis healthy_listen_life{10'000};
constexpr Millis longest_catch_up{1000};

} // namespace

void UpstreamSubscriptions::follow(std::set<std::string> uris) {
  if (uris == followed_)
    return;
  const auto before = std::exchange(followed_, std::move(uris));
  if (!active_ || !upstream_.dialect.greeting().subscriptions)
    return;
  if (upstream_.dialect.has_session()) {
    std::set_symmetric_difference(before.begin(), before.end(), followed_.begin(), followed_.end(),
                                  std::inserter(unsettled_, unsettled_.end()));
    subscribe();
  } else {
    listen();
  }
  if (!std::includes(before.begin(), before.end(), followed_.begin(), followed_.end()))
    hold_calls();
}

void UpstreamSubscriptions::hold_calls() {
  if (!catching_up())
    catch_up_.start(longest_catch_up, [] {});
}

void UpstreamSubscriptions::release_calls() {
  if (!opening_ && asking_.empty())
    catch_up_.stop();
}

void UpstreamSubscriptions::begin() {
  active_ = true;
  if (!upstream_.dialect.has_session())
    return listen();
  if (upstream_.dialect.greeting().subscriptions)
    unsettled_ = followed_;
  subscribe();
}

void UpstreamSubscriptions::end() {
  active_ = gap_ = false;
  drops_ = 0;
  retry_.stop();
  catch_up_.stop();
  subscribed_.clear();
  unsettled_.clear();
  for (const auto& entry : std::exchange(asking_, {}))
    upstream_.drop(entry.first);
  upstream_.cancel(std::exchange(opening_, {}));
  upstream_.cancel(std::exchange(listening_, {}));
}

void UpstreamSubscriptions::subscribe() {
  while (!unsettled_.empty() && asking_.size() < most_subscribes_at_once) {
    auto uri = std::move(unsettled_.extract(unsettled_.begin()).value());
    const bool wanted = followed_.contains(uri);
    // One request at a time for each, since over HTTP they could overtake each other.
    if (wanted == subscribed_.contains(uri) ||
        std::any_of(asking_.begin(), asking_.end(),
                    [&](const auto& entry) { return entry.second == uri; }))
      continue;
    if (wanted)
      subscribed_.insert(uri);
    else
      subscribed_.erase(uri);
    const auto id = upstream_.next_request();
    upstream_.send(id, upstream_.dialect.subscribe(id, uri, wanted));
    asking_[id] = std::move(uri);
  }
}

void UpstreamSubscriptions::listen() {
  retry_.stop();
  upstream_.cancel(std::exchange(opening_, {}));
  if (!upstream_.dialect.has_changes_to_listen_for(followed_))
    return upstream_.cancel(std::exchange(listening_, {}));
  opening_ = upstream_.next_request();
  upstream_.send(opening_, upstream_.dialect.listen(opening_, followed_));
}

UpstreamSubscriptions::Opened UpstreamSubscriptions::take_acknowledgement(RequestId id) {
  if (!id || id != opening_)
    return Opened::not_yet;
  const auto replaced = std::exchange(listening_, std::exchange(opening_, {}));
  upstream_.cancel(replaced);
  listening_since_ = upstream_.actor.now();
  release_calls();
  if (std::exchange(gap_, false))
    return Opened::after_a_gap;
  return replaced ? Opened::without_a_gap : Opened::first;
}

void UpstreamSubscriptions::take_end(RequestId id, const Error* error) {
  if (auto asked = asking_.extract(id)) {
    unsettled_.insert(std::move(asked.mapped()));
    subscribe();
    return release_calls();
  }
  upstream_.drop(id);
  if (id == listening_ && upstream_.actor.now() - listening_since_ >= healthy_listen_life)
    drops_ = 0;
  (id == listening_ ? listening_ : opening_) = {};
  gap_ = !listening_;
  release_calls();
  const bool unknown_method = error != nullptr && mcp::method_is_unknown(*error);
  if (!opening_ && !unknown_method)
    retry_.start(relisten_delays.after(++drops_), [this] { listen(); });
}

} // namespace roomhost
