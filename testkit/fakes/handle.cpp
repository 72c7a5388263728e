#include <roomhost/testkit/fakes/handle.hpp>

#include <roomhost/testkit/failure.hpp>

namespace roomhost::testkit {

void FakeHandle::begin_close(Handler<void> done) {
  needless_closes_ += closing_ || closed_ ? 1 : 0;
  asked_to_close_ = closing_ = true;
  add_action(
      "close " + name_,
      [this, done] {
        closing_ = false;
        closed_ = true;
        done(guard_lost_ ? Error{Errc::guard_lost, "its guard was killed"} : Result<void>{});
      },
      [this, done] {
        closing_ = false;
        done(Error{Errc::close_failed, "its processes are still there"});
      });
}

void FakeHandle::add_action(std::string name, std::function<void()> succeed,
                            std::function<void()> fail) {
  actions_.add({std::move(name),
                [self = shared_from_this(), succeed = std::move(succeed)] { succeed(); },
                std::move(fail)});
}

void FakePeer::write(std::string json) {
  auto message = Json::parse(std::move(json));
  if (!message)
    throw Failure{name() + " was told to write " + message.error().detail};
  deliver(std::move(*message));
}

void FakePeer::deliver(Incoming incoming) {
  if (!alive())
    return;
  outbox_.push_back(std::move(incoming));
  flush();
}

void FakePeer::die(ChannelEnded how) {
  deliver(std::move(how));
  dead_ = true;
}

void FakePeer::resume() {
  may_deliver_ = true;
  flush();
}

void FakePeer::flush() {
  if (!outbox_.empty() && !asked_to_close() && std::exchange(may_deliver_, false))
    sink_(std::exchange(outbox_, {}));
}

} // namespace roomhost::testkit
