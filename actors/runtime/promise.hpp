#pragma once

#include <roomhost/messages/protocol/interface.hpp>

namespace roomhost {

/// The answer to a request that an actor lets go of.
inline Error dropped_request() {
  if (std::uncaught_exceptions() > 0)
    return {Errc::internal, "an actor threw while it had the request"};
  return {Errc::unavailable, "the room went away before it answered", true};
}

/// A response promise that is never dropped in silence. Only the actor that was asked may use it.
template <class T>
class Promise {
public:
  Promise(caf::response_promise promise, caf::actor_addr asker)
      : promise_{std::move(promise)}, asker_{std::move(asker)} {}
  Promise(Promise&& other) noexcept
      : promise_{std::exchange(other.promise_, std::nullopt)}, asker_{std::move(other.asker_)} {}
  Promise& operator=(Promise&& other) noexcept {
    std::swap(promise_, other.promise_);
    std::swap(asker_, other.asker_);
    return *this;
  }
  ~Promise() {
    if (promise_)
      answer(dropped_request());
  }

  const caf::actor_addr& asker() const { return asker_; }

  /// Only the first answer counts.
  void answer(Result<T> result) {
    if (auto promise = std::exchange(promise_, std::nullopt))
      promise->deliver(std::move(result));
  }

  /// Leaves the answer to another actor.
  template <Request M, Accepting<M> Handle>
  void delegate(const Handle& to, M message) {
    static_assert(std::is_same_v<typename M::Reply, T>);
    if (auto promise = std::exchange(promise_, std::nullopt))
      promise->delegate(to, std::move(message));
  }

private:
  std::optional<caf::response_promise> promise_;
  caf::actor_addr asker_;
};

} // namespace roomhost
