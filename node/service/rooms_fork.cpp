#include <roomhost/node/service/rooms.hpp>

#include <roomhost/config/room_spec.hpp>
#include <roomhost/transport/files/staging.hpp>
#include <roomhost/transport/room_queues.hpp>

// How a node makes a fork: the host makes its folders, and only then is the room stored.

namespace roomhost::serve {

void Rooms::fork(ForkOrder order, Handler<NewFork> done) {
  if (find(order.id))
    return done(room_exists(order.id));
  const auto id = order.id;
  parts_.changes.run(
      id, std::move(done), [this, order = std::move(order)](const Handler<NewFork>& then) {
        if (!order.own)
          return make_fork(order, then);
        order.own(order.id, unless_failed<std::shared_ptr<const void>>(then, [this, order, then](
                                                                                 const auto& pin) {
                    make_fork(order, [pin, then](Result<NewFork> made) { then(std::move(made)); });
                  }));
      });
}

void Rooms::make_fork(const ForkOrder& order, const Handler<NewFork>& done) {
  const auto* parent = find(order.parent);
  if (parent == nullptr || find(order.id))
    return done(parent == nullptr ? no_such_room(order.parent) : room_exists(order.id));
  if (const auto space = check_room_count(); !space)
    return done(space.error());
  const auto body = forked_room_spec(parent->stored.spec.body, order.spec, order.workspace);
  const StoredSpec spec{body ? *body : "", parent->stored.spec.base};
  const auto read = body ? read_spec(order.id, spec) : body.error();
  if (!read)
    return done(read.error());
  parts_.host.fork(
      order.parent, {order.id, read->workspace, order.turn},
      unless_failed<Forked>(done, [this, id = order.id, spec, done](const Forked& forked) {
        store_fork(id, spec, forked, done);
      }));
}

void Rooms::store_fork(const RoomId& id, const StoredSpec& spec, const Forked& forked,
                       const Handler<NewFork>& done) {
  create(id, spec, [this, id, forked, done](const Result<std::optional<std::string>>& token) {
    // Recovering puts `forked` into its journal. If that fails, its first work does.
    if (token)
      return recover(
          id, [done, made = NewFork{**token, forked.turn}](const Result<void>&) { done(made); });
    // A store that has not answered may have made the room all the same.
    if (token.error().code == Errc::unavailable)
      return done(token.error());
    pool_.run(
        [state_dir = parts_.state_dir, id, workspace = forked.spec.workspace] {
          const auto folder = Folder::open(workspace);
          const auto emptied = folder ? discard_published(*folder) : folder.error();
          return emptied ? erase_room_folder(state_dir, id) : emptied;
        },
        [done, error = token.error()](const Result<void>&) { done(error); });
  });
}

} // namespace roomhost::serve
