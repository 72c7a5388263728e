#include <roomhost/actors/room/room_actor.hpp>

// What clients ask of a room's files and checkpoints.

namespace roomhost {

RoomCheckpoints::Hooks RoomActor::checkpoint_hooks() {
  return {[this] { retire(RetireMode::now); },
          [this](const Error& error) {
            admission_.refuse_all(error);
            if (wanted())
              set_work_aside(error);
            refuse_set_aside();
          }};
}

void RoomActor::on(msg::HoldWorkspace& hold, Promise<WorkspaceHold> done) {
  heard_from_client();
  checkpoints_.hold(hold, std::move(done));
}

void RoomActor::on(msg::ReadDiff& read, Promise<Diff> done) {
  once_recovered(std::move(done),
                 [this, read](auto done) { checkpoints_.diff(read, std::move(done)); });
}

void RoomActor::on(msg::Fork& fork, Promise<Forked> done) {
  once_recovered(std::move(done),
                 [this, fork](auto done) { checkpoints_.fork(fork, std::move(done)); });
}

void RoomActor::on(msg::Rewind& rewind, Promise<Rewound> done) {
  once_recovered(std::move(done), [this, request = rewind.request](Promise<Rewound> done) {
    if (turns_.empty() && admission_.empty() && !turns_.left())
      checkpoints_.rewind(request, std::move(done));
    else
      done.answer(Error{Errc::busy, "a turn is queued or running", true});
  });
}

} // namespace roomhost
