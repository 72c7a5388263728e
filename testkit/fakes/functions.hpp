#pragma once

#include <roomhost/testkit/fakes/handle.hpp>
#include <roomhost/transport/functions/function_session.hpp>

#include <set>

// The program's own functions are not faked: the fake world decides only when they are called.

namespace roomhost::testkit {

/// A server whose tools are functions. Its actions are named as a `FakeServer`'s, and the failure
/// of each is its death.
class CalledFunctions final : public FakePeer {
public:
  CalledFunctions(Actions& actions, FunctionServer server, const FunctionCall& origin,
                  const ChannelOptions& options, ChannelSink sink);

  void send(Outgoing message) override;
  void withdraw(RequestId request, std::string notice) override;
  void close(Millis timeout, Handler<void> done) override;

private:
  FunctionSession session_;
  std::set<RequestId> unbegun_;
};

/// One asking of a resolver that is a function, which the action `resolve` calls.
class CalledResolver final : public FakeHandle, public Resource {
public:
  using FakeHandle::FakeHandle;

  void ask(CallbackResolver resolver, ResolveRequest request, Handler<ResolvedServers> done);
  void close(Millis timeout, Handler<void> done) override;

private:
  void answer(Result<ResolvedServers> result);

  std::stop_source stop_;
  Handler<ResolvedServers> done_;
};

} // namespace roomhost::testkit
