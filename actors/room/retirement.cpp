#include <roomhost/actors/room/retirement.hpp>

#include <roomhost/transport/oauth/folders.hpp>

namespace roomhost {

void Retirement::join(const msg::Retire& request, Promise<void> done) {
  erase_wanted_ = erase_wanted_ || request.erase_conversation;
  forget_wanted_ = forget_wanted_ || (request.erase_conversation && request.refusal);
  Client client{room_.actor, done.asker(), request.ticket};
  waiters_.push_back({std::move(client), std::move(done)});
}

void Retirement::leave(const Departure& departure) {
  std::erase_if(waiters_, [&](Waiter& waiter) {
    if (!departure.of(waiter.client))
      return false;
    waiter.done.answer(Error{Errc::cancelled, "no longer waiting; the retirement goes on"});
    return true;
  });
}

void Retirement::answer(const Result<void>& outcome) {
  for (auto& waiter : std::exchange(waiters_, {}))
    waiter.done.answer(outcome);
}

bool Retirement::conclude() {
  if (!erasing_ && std::exchange(erase_wanted_, false) &&
      !room_.world->surroundings().state_dir.empty()) {
    erasing_ = true;
    std::vector folders{room_.folder()};
    if (forget_wanted_)
      folders.push_back(sign_in_folder(room_.folder().parent_path(), room_.id));
    room_.world->erase(std::move(folders), room_.actor.mailer<msg::ConversationErased>());
  }
  if (erasing_)
    return false;
  if (std::exchange(forget_wanted_, false)) {
    room_.record.last_error.reset();
    room_.actor.tell(room_.feed, msg::ForgetEvents{});
  }
  const auto failure = std::exchange(failure_, std::nullopt);
  answer(failure ? *failure : Result<void>{});
  return true;
}

void Retirement::on(msg::ConversationErased& erased) {
  erasing_ = false;
  if (!erased.result)
    failure_ = erased.result.error();
}

} // namespace roomhost
