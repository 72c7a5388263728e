#include <roomhost/actors/room/retirement.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/transport/ledger.hpp>
#include <roomhost/transport/oauth/folders.hpp>

namespace roomhost {

Retirement::~Retirement() {
  for (const auto& held : held_back_)
    std::visit(Overloaded{[&](const msg::Watch& watch) {
                            room_.actor.tell(watch.observer, msg::WatchEnded{watch.ticket});
                          },
                          [&](const msg::Listen& listen) {
                            room_.actor.tell(listen.listener, msg::WatchEnded{listen.ticket});
                          }},
               held.message);
}

void Retirement::join(const msg::Retire& request, Promise<void> done) {
  erase_wanted_ = erase_wanted_ || request.erase_conversation;
  const bool removes = request.erase_conversation && request.refusal;
  if (removes || request.forgetting)
    let_in();
  erase_journal_ = erase_journal_ || (request.erase_conversation && !removes &&
                                      journal_ledger(*room_.world) != nullptr);
  suspending_ = suspending_ || request.suspends;
  erase_sign_ins_ = erase_sign_ins_ || removes;
  removing_ = removing_ || removes;
  forgetting_ = forgetting_ || request.forgetting;
  Client client{room_.actor, done.asker(), request.ticket};
  waiters_.push_back({std::move(client), std::move(done)});
}

void Retirement::admit(msg::Watch watch) {
  if (!removing_ && !forgetting_)
    return room_.actor.tell(room_.feed, std::move(watch));
  Client client{room_.actor, watch.observer.address(), watch.ticket};
  held_back_.push_back({std::move(client), std::move(watch)});
}

void Retirement::admit(msg::Listen listen) {
  if (!removing_ && !forgetting_)
    return listeners_.add(std::move(listen));
  Client client{room_.actor, listen.listener.address(), listen.ticket};
  held_back_.push_back({std::move(client), std::move(listen)});
}

void Retirement::let_in() {
  for (auto& held : std::exchange(held_back_, {}))
    std::visit(
        Overloaded{[&](msg::Watch& watch) { room_.actor.tell(room_.feed, std::move(watch)); },
                   [&](msg::Listen& listen) { listeners_.add(std::move(listen)); }},
        held.message);
}

void Retirement::leave(const Departure& departure) {
  held_back_.remove_if([&](const HeldBack& held) { return departure.of(held.client); });
  std::erase_if(waiters_, [&](Waiter& waiter) {
    if (!departure.of(waiter.client))
      return false;
    waiter.done.answer(Error{Errc::cancelled, "no longer waiting; the retirement goes on"});
    return true;
  });
}

void Retirement::answer(const Result<void>& outcome) {
  removing_ = suspending_ = false;
  if (!forgetting_)
    let_in();
  for (auto& waiter : std::exchange(waiters_, {}))
    waiter.done.answer(outcome);
}

/// The conversation goes before the ledger's record, so a crash in between leaves a room to remove
/// again, never a conversation that no room owns.
bool Retirement::conclude() {
  if (!conclude_journal())
    return false;
  if (!erasing_ && std::exchange(erase_wanted_, false) &&
      !room_.world->host_context().state_dir.empty()) {
    std::vector folders{room_.folder()};
    if (erase_sign_ins_)
      folders.push_back(sign_in_folder(room_.folder().parent_path(), room_.id));
    erase_folders(std::move(folders));
    erasing_ = true;
  }
  if (!erasing_ && removing_ && !failure_ && !deleted_ && room_.world->ledger() != nullptr) {
    room_.world->ledger()->delete_room(room_.id, room_.actor.mailer<msg::RoomDeleted>());
    erasing_ = deleted_ = true;
  }
  if (erasing_)
    return false;
  erase_sign_ins_ = deleted_ = false;
  if (std::exchange(forgetting_, false) || (removing_ && !failure_)) {
    listeners_.end_all();
    room_.record.last_error.reset();
    room_.record.keyed_turns.clear();
    room_.record.seq = {};
    room_.record.usage = {};
    room_.actor.tell(room_.feed, msg::ForgetEvents{});
  }
  const auto failure = std::exchange(failure_, std::nullopt);
  answer(failure ? *failure : Result<void>{});
  return true;
}

/// The checkpoints go first, or a crash could leave a way back to a conversation that was erased.
void Retirement::erase_folders(std::vector<std::filesystem::path> folders) const {
  const Handler<void> done = room_.actor.mailer<msg::ConversationErased>();
  auto* checkpoints = room_.world->checkpoints();
  if (checkpoints == nullptr)
    return room_.world->erase(std::move(folders), done);
  checkpoints->erase(room_.id, [world = room_.world, folders, done](const Result<void>& erased) {
    erased ? world->erase(folders, done) : done(erased);
  });
}

bool Retirement::conclude_journal() {
  if (erasing_)
    return false;
  if (needs_journal()) {
    if (const auto journal = journal_.actor()) {
      room_.actor.ask(journal, msg::EraseJournal{},
                      [this](const Result<void>& erased) { on_erased(erased); });
      erasing_ = true;
      erase_journal_ = false;
    }
    return false;
  }
  erase_journal_ = false;
  if (!closes_journal())
    return true;
  journal_.call_off_recovery();
  journal_.close();
  return journal_.closed();
}

void Retirement::on_journal_failed(const Error& error) {
  if (std::exchange(erase_journal_, false) && !removing_)
    failure_ = error;
}

void Retirement::on_erased(const Result<void>& result) {
  erasing_ = false;
  if (!result)
    failure_ = result.error();
  else if (deleted_)
    failure_.reset();
}

} // namespace roomhost
