#include <roomhost/testkit/fakes/functions.hpp>

#include <roomhost/transport/resolver/callback_resolver.hpp>

namespace roomhost::testkit {

CalledFunctions::CalledFunctions(Actions& actions, FunctionServer server,
                                 const FunctionCall& origin, const ChannelOptions& options,
                                 ChannelSink sink)
    : FakePeer{actions, options.server, {origin.room, origin.generation}, std::move(sink)},
      session_{std::move(server), origin, options,
               [this](Incoming answer) { deliver(std::move(answer)); }} {}

void CalledFunctions::send(Outgoing message) {
  if (!message.request)
    return;
  const JsonView request{message.text};
  const auto method = request["method"].string();
  const auto action = method == "tools/call" ? "call " + request["params"]["name"].string()
                                             : method.substr(method.find('/') + 1);
  unbegun_.insert(message.request);
  const auto begin = [this, message] {
    if (unbegun_.erase(message.request) > 0 && alive())
      session_.take(message);
  };
  add_action(name() + ": " + action, begin, [this] { die(); });
}

void CalledFunctions::withdraw(RequestId request, std::string /*notice*/) {
  unbegun_.erase(request);
  session_.cancel(request);
}

void CalledFunctions::close(Millis timeout, Handler<void> done) {
  FakePeer::close(timeout, std::move(done));
  session_.end();
}

void CalledResolver::ask(CallbackResolver resolver, ResolveRequest request,
                         Handler<ResolvedServers> done) {
  done_ = std::move(done);
  const auto self = std::static_pointer_cast<CalledResolver>(shared_from_this());
  const auto take = [asking = std::weak_ptr{self}](Result<ResolvedServers> result) {
    if (const auto alive = asking.lock())
      alive->answer(std::move(result));
  };
  const auto fail = [this] { answer(Error{Errc::resolver_failed, "the resolver failed"}); };
  const auto call = [this, take, resolver = std::move(resolver), request = std::move(request)] {
    call_resolver(resolver, request, stop_.get_token(), take);
  };
  add_action("resolve", call, fail);
}

void CalledResolver::close(Millis /*timeout*/, Handler<void> done) {
  done_ = nullptr;
  stop_.request_stop();
  begin_close(std::move(done));
}

void CalledResolver::answer(Result<ResolvedServers> result) {
  if (!result)
    result.error().code = Errc::resolver_failed;
  if (const auto done = std::exchange(done_, nullptr))
    done(std::move(result));
}

} // namespace roomhost::testkit
