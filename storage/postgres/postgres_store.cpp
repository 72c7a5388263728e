#include <roomhost/storage/postgres/postgres_store.hpp>

#include <roomhost/storage/etcd/etcd_store.hpp>
#include <roomhost/storage/etcd/import.hpp>
#include <roomhost/storage/postgres/connection.hpp>
#include <roomhost/storage/postgres/histories.hpp>
#include <roomhost/storage/postgres/schema.hpp>
#include <roomhost/storage/sql/job_queue.hpp>
#include <roomhost/transport/room_queues.hpp>

namespace roomhost::postgres {
namespace {

/// A connection waits for the network once for each write, so several go further than one.
constexpr std::size_t connections = 4;

/// The database may be there in a moment, while a refusal of roomhost's own is final.
template <class T>
Result<T> as_obstacle(Result<T> result) {
  if (!result && result.error().retryable)
    result.error().code = Errc::unavailable;
  return result;
}

class PostgresStore final : public ClusterStore {
public:
  PostgresStore(std::shared_ptr<etcd::ClusterView> cluster_view, const std::string& url,
                std::size_t turns_kept)
      : ClusterStore{turns_kept}, client_{cluster_view->client()},
        session_{cluster_view->session()}, rooms_{etcd::make_store(std::move(cluster_view),
                                                                   turns_kept)} {
    for (auto& lane : lanes_)
      lane = std::make_unique<sql::JobQueue>(client_.loop(),
                                             std::make_unique<Connection>(url, stop_.get_token()));
  }

  ~PostgresStore() override { stop_.request_stop(); }

  void bind(Handler<std::string> done) override {
    if (!format_.empty())
      return done(format_);
    const Handler<std::string> then = [done = std::move(done)](Result<std::string> bound) {
      done(as_obstacle(std::move(bound)));
    };
    const auto survey = [this, then](const Identity& database) {
      etcd::survey(client_, unless_failed<etcd::Survey>(then, [=, this](const etcd::Survey& seen) {
                     bind_to(database, seen, then);
                   }));
    };
    lane_of({}).submit(unless_failed<Identity>(then, survey), identify);
  }

  void finish_deletions() override {
    const auto finish = [this](const Result<std::vector<Doom>>& dooms) {
      for (const auto& doom : dooms ? *dooms : std::vector<Doom>{})
        etcd::find_room(client_, doom.room, [this, doom](const auto& room) {
          if (room && !*room)
            erase(doom, [](const Result<void>&) {});
        });
    };
    lane_of({}).submit<std::vector<Doom>>(finish, doomed_histories);
  }

  std::shared_ptr<Lease> lease() const override { return rooms_->lease(); }

  void load_rooms(Handler<std::vector<StoredRoom>> done) override {
    rooms_->load_rooms(std::move(done));
  }

  void rooms_with_open_turns(Handler<std::vector<RoomId>> done) override {
    lane_of({}).submit(std::move(done), sql::rooms_with_open_turns);
  }

  /// The history comes first, so no room is ever seen with that of an earlier one.
  void create_room(StoredRoom room, Handler<void> done) override {
    queues_.in_order(room.id, std::move(done), [this, room](const Handler<void>& then) {
      const auto create = [=, this] { rooms_->create_room(room, then); };
      const auto begin = [=, this](const std::optional<StoredRoom>& taken) {
        if (taken)
          return create();
        doubts_.erase(room.id);
        as_owner(room.id, unless_failed<void>(then, create), begin_history);
      };
      etcd::find_room(client_, room.id, unless_failed<std::optional<StoredRoom>>(then, begin));
    });
  }

  /// It takes effect in etcd. The mark before that lets any node do the rest.
  void delete_room(RoomId room, Handler<void> done) override {
    queues_.in_order(room, std::move(done), [this, room](const Handler<void>& then) {
      const Handler<Doom> remove = [=, this](const Result<Doom>& doom) {
        if (!doom)
          return doom.error().code == Errc::not_found ? rooms_->delete_room(room, then)
                                                      : then(doom.error());
        rooms_->delete_room(room, unless_failed<void>(then, [=, this] {
                              erase(*doom, [then](const Result<void>&) { then({}); });
                            }));
      };
      as_owner(room, remove, doom_history);
    });
  }

  void replace_spec(RoomId room, StoredSpec spec, Handler<void> done) override {
    in_etcd(&Store::replace_spec, room, std::move(spec), std::move(done));
  }

  void replace_token(RoomId room, std::string token_hash, Handler<void> done) override {
    in_etcd(&Store::replace_token, room, std::move(token_hash), std::move(done));
  }

  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override {
    in_etcd(&Store::replace_last_error, room, std::move(error), std::move(done));
  }

  void next_generation(RoomId room, Generation last, Handler<Generation> done) override {
    in_etcd(&Store::next_generation, room, last, std::move(done));
  }

  /// A commit whose answer was lost may have added the turn. So the next try takes it back first,
  /// and if none succeeds, the room's next call does.
  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override {
    const auto tried = std::make_shared<TurnId>();
    auto number = [tried, turn = std::move(turn)](sql::History& history) {
      if (*tried)
        history.take_back(*tried);
      auto numbered = history.number_turn(turn);
      *tried = numbered && !numbered->joined ? numbered->stored.turn : TurnId{};
      return numbered;
    };
    Handler<NumberedTurn> conclude = [this, room, tried,
                                      done = std::move(done)](Result<NumberedTurn> numbered) {
      if (!numbered && *tried) {
        doubts_[room] = {*tried, session_.owned_since(room)};
        numbered.error().detail += "; the turn may have been accepted";
        numbered.error().retryable = false;
      }
      done(std::move(numbered));
    };
    yield(room, Access::write, std::move(conclude), std::move(number));
  }

private:
  /// A turn that may be stored although its room was told that it is not.
  struct Doubt {
    TurnId turn;
    etcd::Revision owned_since;
  };

  void bind_to(const Identity& database, const etcd::Survey& cluster,
               const Handler<std::string>& done) {
    const auto used = is_used_by(database, cluster);
    if (!used)
      return done(used.error());
    const auto note = [=, this] {
      lane_of({}).submit(unless_failed<void>(done, [=, this] { done(format_ = database.format); }),
                         [=](sql::Connection& db) {
                           postgres::bind(db, database, cluster);
                           return Result<void>{};
                         });
    };
    if (*used)
      note();
    else if (cluster.has_rooms || cluster.has_nodes)
      done(etcd::judge_format(etcd::plain_format, database.format).error());
    else
      etcd::change_format(client_, cluster, database.format, unless_failed<void>(done, note));
  }

  void with_history(RoomId room, Access access, Work work, Handler<void> done) override {
    auto job = [this, room, access, work = std::move(work)](const Handler<void>& then) mutable {
      if (const auto doubted = turn_in_doubt(room); doubted || access != Access::read)
        return write(room, doubted, std::move(work), then);
      lane_of(room).submit(then, [room, work = std::move(work)](sql::Connection& db) {
        auto history = sql::History::find(db, room);
        return history ? work(*history) : no_such("room");
      });
    };
    queues_.in_order(room, std::move(done), std::move(job));
  }

  void write(const RoomId& room, TurnId doubted, Work work, const Handler<void>& done) {
    const auto written = [this, room, done] {
      doubts_.erase(room);
      done({});
    };
    as_owner(room, unless_failed<void>(done, written),
             [doubted, work = std::move(work)](sql::Connection& db, const RoomId& id,
                                               etcd::Revision owned_since) -> Result<void> {
               auto history = hold_history(db, id, owned_since);
               if (history && doubted)
                 history->take_back(doubted);
               return history ? work(*history) : history.error();
             });
  }

  /// Once the room has had another owner, the turn is that one's to finish.
  TurnId turn_in_doubt(const RoomId& room) {
    const auto doubt = doubts_.find(room);
    if (doubt == doubts_.end())
      return {};
    if (doubt->second.owned_since && doubt->second.owned_since == session_.owned_since(room))
      return doubt->second.turn;
    doubts_.erase(doubt);
    return {};
  }

  template <class T, class Fenced>
  void as_owner(const RoomId& room, Handler<T> done, Fenced work) {
    const auto owned_since = session_.owned_since(room);
    if (!owned_since)
      return done(lease_lost());
    lane_of(room).submit(std::move(done),
                         [room, owned_since, work = std::move(work)](sql::Connection& db) {
                           return work(db, room, owned_since);
                         });
  }

  void erase(const Doom& doom, Handler<void> done) {
    lane_of(doom.room).submit(std::move(done), [doom](sql::Connection& db) {
      erase_history(db, doom);
      return Result<void>{};
    });
  }

  template <class Member, class Argument, class T>
  void in_etcd(Member member, const RoomId& room, Argument argument, Handler<T> done) {
    queues_.in_order(room, std::move(done),
                     [this, member, room, argument = std::move(argument)](const Handler<T>& then) {
                       std::invoke(member, *rooms_, room, argument, then);
                     });
  }

  sql::JobQueue& common_jobs() override { return lane_of({}); }

  sql::JobQueue& lane_of(const RoomId& room) {
    return *lanes_.at(std::hash<RoomId>{}(room) % lanes_.size());
  }

  etcd::Client& client_;
  etcd::Session& session_;
  std::shared_ptr<Store> rooms_;
  RoomQueues queues_{client_.loop()};
  std::unordered_map<RoomId, Doubt> doubts_;
  /// Empty until it is bound.
  std::string format_;
  std::stop_source stop_;
  std::array<std::unique_ptr<sql::JobQueue>, connections> lanes_;
};

} // namespace

std::shared_ptr<ClusterStore> make_store(std::shared_ptr<etcd::ClusterView> cluster_view,
                                         const std::string& url, std::size_t turns_kept) {
  return std::make_shared<PostgresStore>(std::move(cluster_view), url, turns_kept);
}

} // namespace roomhost::postgres
