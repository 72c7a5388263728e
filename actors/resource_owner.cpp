#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

void ResourceOwner::on(msg::Close&) {
  if (!std::exchange(dismissed_, true))
    on_dismissed();
  if (holding())
    let_go();
  else
    quit();
}

void ResourceOwner::let_go() {
  if (holding() && !std::exchange(closing_, true))
    resource_->close(limits().close_timeout, mailer<msg::ResourceClosed>());
}

void ResourceOwner::on(msg::ResourceClosed& closed) {
  closing_ = false;
  if (closed.result || closed.result.error().code == Errc::guard_lost)
    resource_.reset();
  if (!dismissed_)
    return on_let_go(closed.result);
  if (!closed.result)
    tell(context_.room, msg::CloseFailed{closed.result.error()});
  if (!holding())
    quit();
}

} // namespace roomhost
