#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/relay.hpp>

#include <algorithm>

namespace roomhost {

/// The calls that nobody waits for, but that the server may still be working on. What it asks
/// meanwhile may be meant for one of their clients.
class AbandonedCalls {
public:
  void add(RequestId id, ClientId client, Time now) {
    expire(now);
    if (calls_.size() >= most_calls) {
      // The stand-in is of no client, and lasts longer than any that it stands for.
      calls_.clear();
      calls_[{}] = {{}, now};
    }
    calls_[id] = {client, now};
  }

  /// The server has answered it after all.
  void forget(RequestId id) {
    if (id)
      calls_.erase(id);
  }
  void clear() { calls_.clear(); }
  bool contains(RequestId id) const { return calls_.contains(id); }

  /// No call is of the client zero.
  bool all_are_of(ClientId client, Time now) {
    expire(now);
    return std::all_of(calls_.begin(), calls_.end(),
                       [&](const auto& call) { return client && call.second.client == client; });
  }

private:
  /// A server that honours a cancel never says so.
  static constexpr Millis suspect_for{60'000};
  static constexpr std::size_t most_calls = 256;

  struct Abandoned {
    ClientId client;
    Time since;
  };

  void expire(Time now) {
    std::erase_if(calls_, [&](const auto& call) { return now - call.second.since >= suspect_for; });
  }

  std::map<RequestId, Abandoned> calls_;
};

} // namespace roomhost
