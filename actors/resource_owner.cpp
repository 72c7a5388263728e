#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

void ResourceOwner::on(msg::Close& close) {
  last_attempt_ = close.last;
  dismiss({Errc::generation_retired, "the room's generation was retired", true});
}

void ResourceOwner::on_crash(const Error& error) {
  tell(context_.room, msg::Crashed{error});
  dismiss(error);
}

void ResourceOwner::dismiss(const Error& why) {
  if (!std::exchange(dismissed_, true))
    on_dismissed(why);
  if (holding())
    let_go();
  else
    quit();
}

/// The attempt keeps this actor alive, since its room may have died.
void ResourceOwner::let_go() {
  if (!holding() || closing_)
    return;
  resource_->close(limits().close_timeout, [self = handle<caf::actor>()](Result<void> result) {
    caf::anon_send(self, msg::ResourceClosed{std::move(result)});
  });
  closing_ = true;
}

void ResourceOwner::on(msg::ResourceClosed& closed) {
  closing_ = false;
  if (closed.result || closed.result.error().code == Errc::guard_lost)
    resource_.reset();
  if (!dismissed_)
    return on_let_go(closed.result);
  if (!closed.result)
    tell(context_.room, msg::CloseFailed{closed.result.error()});
  if (!holding() || last_attempt_)
    quit();
}

} // namespace roomhost
