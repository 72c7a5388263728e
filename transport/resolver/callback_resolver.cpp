#include <roomhost/transport/resolver/callback_resolver.hpp>

#include <roomhost/transport/on_loop.hpp>

#include <mutex>

namespace roomhost {
namespace {

/// Passes on the first answer. Once answered or withdrawn it refers to nothing, so an embedder may
/// keep it for ever.
class AnswerSlot {
public:
  explicit AnswerSlot(Handler<ResolvedServers> done) : done_{std::move(done)} {}

  void answer(Result<ResolvedServers> result) {
    if (!result)
      result.error().code = Errc::resolver_failed;
    // Held throughout, so that the loop cannot be gone before `withdraw` has returned.
    const std::lock_guard lock{mutex_};
    if (done_)
      std::exchange(done_, nullptr)(std::move(result));
  }

  void withdraw() {
    Handler<ResolvedServers> unwanted;
    const std::lock_guard lock{mutex_};
    unwanted.swap(done_);
  }

private:
  std::mutex mutex_;
  Handler<ResolvedServers> done_;
};

/// Lasts as long as any copy of a resolver's handler, so that one which is dropped is answered for.
struct OwedAnswer {
  explicit OwedAnswer(Handler<ResolvedServers> handler) : done{std::move(handler)} {}
  OwedAnswer(const OwedAnswer&) = delete;
  OwedAnswer& operator=(const OwedAnswer&) = delete;
  ~OwedAnswer() {
    done(Error{Errc::resolver_failed, "the resolver dropped its handler without an answer"});
  }

  Handler<ResolvedServers> done;
};

class CallbackResolution final : public Resource {
public:
  CallbackResolution(boost::asio::io_context& loop, CallbackResolver resolver,
                     ResolveRequest request, Handler<ResolvedServers> done)
      : loop_{loop}, slot_{std::make_shared<AnswerSlot>(on_loop(loop, std::move(done)))} {
    boost::asio::post(loop, [resolver = std::move(resolver), request = std::move(request),
                             stop = stop_.get_token(), slot = slot_] {
      call_resolver(resolver, request, stop,
                    [slot](Result<ResolvedServers> result) { slot->answer(std::move(result)); });
    });
  }
  ~CallbackResolution() override { stop(); }

  void close(Millis, Handler<void> done) override {
    stop();
    boost::asio::post(loop_, [done = std::move(done)] { done({}); });
  }

private:
  /// The embedder's stop callbacks run on the loop, as its resolver does.
  void stop() {
    slot_->withdraw();
    boost::asio::post(loop_, [stop = stop_]() mutable { stop.request_stop(); });
  }

  boost::asio::io_context& loop_;
  std::stop_source stop_;
  std::shared_ptr<AnswerSlot> slot_;
};

} // namespace

void call_resolver(const CallbackResolver& resolver, ResolveRequest request, std::stop_token stop,
                   Handler<ResolvedServers> done) {
  const auto owed = std::make_shared<OwedAnswer>(std::move(done));
  if (!resolver)
    return owed->done(Error{Errc::resolver_failed, "the resolver is a null pointer"});
  try {
    (*resolver)(std::move(request), std::move(stop),
                [owed](Result<ResolvedServers> result) { owed->done(std::move(result)); });
  } catch (...) {
    // Its text is not repeated: nobody has checked it for credentials.
    owed->done(Error{Errc::resolver_failed, "the resolver threw an exception"});
  }
}

std::shared_ptr<Resource> resolve_by_callback(boost::asio::io_context& loop,
                                              CallbackResolver resolver, ResolveRequest request,
                                              Handler<ResolvedServers> done) {
  return std::make_shared<CallbackResolution>(loop, std::move(resolver), std::move(request),
                                              std::move(done));
}

} // namespace roomhost
