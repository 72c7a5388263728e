#include <roomhost/workspace/checkpoints/git_checkpoints.hpp>

#include <roomhost/transport/blocking_pool.hpp>
#include <roomhost/transport/cores.hpp>
#include <roomhost/transport/files/overlay_files.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/room_queues.hpp>
#include <roomhost/workspace/checkpoints/room_store.hpp>

namespace roomhost {
namespace {

using checkpoint::RoomStore;
using checkpoint::StoreSettings;

/// More than the cores of a small machine, so that a few large workspaces hold up no other.
constexpr std::size_t least_checkpoint_threads = 8;

class GitCheckpoints final : public Checkpoints,
                             public std::enable_shared_from_this<GitCheckpoints> {
public:
  GitCheckpoints(boost::asio::io_context& loop, StoreSettings settings)
      : settings_{std::move(settings)}, queues_{loop}, quick_{loop},
        slow_{loop, std::max(least_checkpoint_threads, usable_cores())} {}

  void record_start(CheckpointContext context, bool resumed, Handler<void> done) override {
    with_store(std::move(context), std::move(done),
               [resumed](RoomStore& store) { store.record_start(resumed); });
  }

  void record_end(CheckpointContext context, Handler<TurnFiles> done) override {
    with_store(std::move(context), std::move(done),
               [](RoomStore& store) { return store.record_end(); });
  }

  /// It must not make the store of a room that has just been erased.
  void compact(CheckpointContext context, Handler<void> done) override {
    run(slow_, context.room, std::move(done), [context](const StoreSettings& settings) {
      if (find_store(settings, context.room))
        RoomStore{settings, context}.compact();
    });
  }

  void diff(CheckpointContext context, DiffRequest request, Handler<Diff> done) override {
    with_store(std::move(context), std::move(done),
               [request](RoomStore& store) { return store.diff(request); });
  }

  void fork(CheckpointContext context, ForkRequest request, Handler<TurnId> done) override {
    with_store(std::move(context), std::move(done),
               [request](RoomStore& store) { return store.fork(request); });
  }

  void find(CheckpointContext context, RewindRequest request, Handler<void> done) override {
    with_store(std::move(context), std::move(done),
               [request](RoomStore& store) { store.find(request); });
  }

  void begin_rewind(CheckpointContext context, RewindRequest request,
                    Handler<UnfinishedChange> done) override {
    with_store(std::move(context), std::move(done),
               [request](RoomStore& store) { return store.begin_rewind(request); });
  }

  void restore(CheckpointContext context, Handler<void> done) override {
    with_store(std::move(context), std::move(done), [](RoomStore& store) { store.restore(); });
  }

  void read_unfinished(RoomId room, Handler<std::optional<UnfinishedChange>> done) override {
    run(quick_, room, std::move(done), [room](const StoreSettings& settings) {
      const auto store = find_store(settings, room);
      auto found = store ? checkpoint::Unfinished::read(*store) : std::nullopt;
      return found ? std::optional{std::move(found->change)} : std::nullopt;
    });
  }

  /// If a power cut undoes this after later work, the room's journal gets the entry twice.
  void mark_finished(RoomId room, Handler<void> done) override {
    run(quick_, room, std::move(done), [room](const StoreSettings& settings) {
      value_of(check_lease(settings.lease.get()));
      if (const auto store = find_store(settings, room))
        value_of(store->erase(checkpoint::unfinished_name));
    });
  }

  void erase(RoomId room, Handler<void> done) override {
    run(quick_, room, std::move(done), [room](const StoreSettings& settings) {
      value_of(check_lease(settings.lease.get()));
      // In this order, what a crash leaves names no object that is gone.
      if (const auto store = find_store(settings, room))
        value_of(erase_paths(settings.state_dir,
                             {store->path() / checkpoint::unfinished_name,
                              store->path() / checkpoint::history_name, store->path()}));
    });
  }

private:
  template <class T, class Work>
  void run(BlockingPool& pool, const RoomId& room, Handler<T> done, Work work) {
    const auto self = shared_from_this();
    queues_.in_order<T>(
        room, [self, done = std::move(done)](Result<T> result) { done(std::move(result)); },
        [this, &pool, work = std::move(work)](const Handler<T>& then) {
          pool.run([this, work] { return result_of([&] { return work(settings_); }); }, then);
        });
  }

  template <class T, class Work>
  void with_store(CheckpointContext context, Handler<T> done, Work work) {
    const auto room = context.room;
    run(slow_, room, std::move(done),
        [context = std::move(context), work](const StoreSettings& settings) {
          fail_if_stopped(context.stop);
          RoomStore store{settings, context};
          return work(store);
        });
  }

  const StoreSettings settings_;
  RoomQueues queues_;
  /// Every room's first work waits for this one.
  BlockingPool quick_;
  BlockingPool slow_;
};

} // namespace

CheckpointsFactory git_checkpoints(std::size_t turns_kept) {
  return [turns_kept](boost::asio::io_context& loop, const HostContext& host,
                      std::shared_ptr<Lease> lease) {
    return std::make_shared<GitCheckpoints>(loop, StoreSettings{normal_path(host.state_dir),
                                                                host.admit_workspace,
                                                                std::move(lease), turns_kept});
  };
}

std::vector<RoomId> rooms_with_unfinished_changes(const std::filesystem::path& state_dir) {
  std::vector<RoomId> rooms;
  std::error_code absent;
  for (std::filesystem::directory_iterator store{checkpoint_folder(state_dir, {}), absent}, end;
       store != end; store.increment(absent))
    if (exists(store->path() / checkpoint::unfinished_name, absent))
      rooms.push_back({store->path().filename()});
  return rooms;
}

} // namespace roomhost
