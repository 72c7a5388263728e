#include <roomhost/actors/listing.hpp>

#include <roomhost/actors/runtime/spawn.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

class ListingActor final : public Actor {
public:
  static constexpr const char* name = "listing";
  using Handle = msg::PendingCall;
  using Setup = ListingSetup;

  ListingActor(caf::scheduled_actor& self, Setup setup) : Actor{self}, setup_{std::move(setup)} {
    ask_for_page();
    deadline_.start(setup_.timeout, [this] {
      tell(setup_.connection, msg::Revoke{setup_.id});
      finish(Error{Errc::timed_out,
                   fmt::format("it took too long (startTimeoutMs is {})", setup_.timeout.count()),
                   true});
    });
  }

  void on(msg::ServerAnswered& answered) {
    const auto ended = pages_.add(answered.result);
    if (!ended)
      finish(ended.error());
    else if (*ended)
      finish(pages_.take());
    else
      ask_for_page();
  }

  // A list has no caller of its own to hear these.
  void on(msg::ServerProgressed&) {}
  void on(msg::ServerAside&) {}

  void on(msg::AbortCall&) {
    tell(setup_.connection, msg::Revoke{setup_.id});
    quit();
  }

private:
  void on_crash(const Error& error) override {
    tell(setup_.connection, msg::Revoke{setup_.id});
    Actor::on_crash(error);
  }

  void ask_for_page() {
    tell(setup_.connection, msg::Invoke{.call = setup_.id,
                                        .reply_to = handle<Handle>(),
                                        .arguments = pages_.params(),
                                        .method = terms_of(setup_.kind).method});
  }

  void finish(Result<Json> result) {
    tell(setup_.room, msg::CallFinished{setup_.id, std::move(result)});
    quit();
  }

  Setup setup_;
  ItemPages pages_{setup_.kind, setup_.settings->limits};
  Timer deadline_{*this};
};

} // namespace

msg::PendingCall spawn_listing(caf::actor_system& system, ListingSetup setup) {
  return spawn_actor<ListingActor>(system, std::move(setup));
}

} // namespace roomhost
