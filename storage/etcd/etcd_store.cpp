#include <roomhost/storage/etcd/etcd_store.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/transport/room_queues.hpp>

namespace roomhost::etcd {
namespace {

/// etcd takes requests of 1.5 MiB, and transactions of 128 operations.
constexpr std::size_t largest_outcome = 1 << 20;
constexpr std::size_t turns_dropped_at_once = 32;
/// etcd can limit a read only by count, and this many may be a whole page.
constexpr std::size_t turns_read_at_once = PageLimit::usual_bytes / largest_outcome;

/// A turn with no outcome lives only as long as the ownership under which it was numbered.
StoredTurn turn_under(Revision owned_since, const Entry& entry) {
  auto stored = layout::turn_in(entry);
  if (!stored.outcome.present() && (!owned_since || entry.created < owned_since))
    stored.outcome = to_json(interrupted_turn(stored.turn)).json();
  return stored;
}

Transaction erasing_past_of(const RoomId& room) {
  return Transaction{}.erase(under(layout::history(room))).erase({layout::usage_total(room)});
}

/// Each change reads, and then writes on condition that what it read is unchanged.
class EtcdStore final : public Store, public UsageStore {
public:
  EtcdStore(std::shared_ptr<ClusterView> cluster_view, std::size_t turns_kept)
      : cluster_view_{std::move(cluster_view)}, client_{cluster_view_->client()},
        session_{cluster_view_->session()}, turns_kept_{turns_kept} {}

  std::shared_ptr<Lease> lease() const override { return {cluster_view_, &session_}; }
  UsageStore* usage() override { return this; }

  void load_rooms(Handler<std::vector<StoredRoom>> done) override {
    queues_.in_order({}, std::move(done), [this](const auto& then) {
      read(Transaction{}.get(under(layout::rooms)), then, [then](const Outcome& found) {
        std::vector<StoredRoom> rooms;
        for (const auto& entry : found.all(0))
          rooms.push_back(layout::room_in(entry));
        then(std::move(rooms));
      });
    });
  }

  void create_room(StoredRoom room, Handler<void> done) override {
    queues_.in_order(room.id, std::move(done), [this, room](const Handler<void>& then) {
      // A copy into the cluster that was cut short may have left turns.
      write(room.id, {layout::rooms + room.id.value}, layout::encode(room),
            erasing_past_of(room.id), then);
    });
  }

  void replace_spec(RoomId room, StoredSpec spec, Handler<void> done) override {
    edit_room(
        room, [spec](StoredRoom& stored) { stored.spec = spec; }, std::move(done));
  }

  void replace_token(RoomId room, std::string token_hash, Handler<void> done) override {
    edit_room(
        room, [token_hash](StoredRoom& stored) { stored.token_hash = token_hash; },
        std::move(done));
  }

  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override {
    edit_room(
        room, [error](StoredRoom& stored) { stored.last_error = error; }, std::move(done));
  }

  void next_generation(RoomId room, Generation last, Handler<Generation> done) override {
    const auto next = std::make_shared<Generation>();
    edit_room(
        room,
        [next, last](StoredRoom& stored) {
          *next = ++(stored.generation = std::max(stored.generation, last));
        },
        unless_failed<void>(done, [next, done] { done(*next); }));
  }

  void delete_room(RoomId room, Handler<void> done) override {
    with_room(room, std::move(done), [this, room](const Entry& entry, const Handler<void>& then) {
      write(room, entry, std::nullopt, erasing_past_of(room), then);
    });
  }

  void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) override {
    queues_.in_order(room, std::move(done), [=, this](const Handler<NumberedTurn>& then) {
      const Range key{layout::turn_with_key(room, idempotency.key)};
      read(Transaction{}.get(key), then, [=, this](const Outcome& found) {
        if (found.one(0).created)
          join_turn(room, layout::number_in(found.one(0)), idempotency, then);
        else
          then(no_such("turn"));
      });
    });
  }

  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override {
    const auto idempotency = std::move(turn.idempotency);
    queues_.in_order(room, std::move(done), [=, this](const Handler<NumberedTurn>& then) {
      Transaction reads;
      reads.get({.key = layout::rooms + room.value, .keys_only = true});
      reads.get({layout::last_turn(room)}).get({layout::turn_with_key(room, idempotency.key)});
      read(reads, then, [=, this](const Outcome& found) {
        if (!found.one(0).created)
          then(no_such("room"));
        else if (found.one(2).created)
          join_turn(room, layout::number_in(found.one(2)), idempotency, then);
        else
          add_turn(room, found.one(1), idempotency, then);
      });
    });
  }

  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override {
    const auto json = fit_for_etcd(to_json(outcome).json());
    const auto effort = while_owned(room);
    queues_.in_order(
        room, std::move(done), [=, this, turn = outcome.turn](const Handler<void>& then) {
          const auto save = [=, this](const Outcome& found) {
            if (!found.one(0).created)
              return then(no_such("turn"));
            auto stored = layout::turn_in(found.one(0));
            if (std::exchange(stored.outcome, json).text() == json.text())
              return then({});
            // Since its ownership ended, it has read as failed.
            if (found.one(0).created < session_.owned_since(room))
              return then(lease_lost());
            const auto saved = [=, this] { drop_old_turns(room, [then] { then({}); }); };
            write(room, found.one(0), layout::encode(stored), {}, unless_failed<void>(then, saved),
                  effort);
          };
          if (!session_.owned_since(room))
            return then(lease_lost());
          read(Transaction{}.get({layout::turn(room, turn)}), then, save, effort);
        });
  }

  void read_turns(RoomId room, TurnId newest, PageLimit limit, Handler<TurnPage> done) override {
    queues_.in_order(room, std::move(done), [=, this](const Handler<TurnPage>& then) {
      fill_page(room, newest ? layout::turn(room, newest) : layout::turns(room),
                std::make_shared<TurnPage>(), limit, then);
    });
  }

  void read_usage(RoomId room, Handler<Usage> done) override {
    queues_.in_order(room, std::move(done), [=, this](const Handler<Usage>& then) {
      Transaction reads;
      reads.get({.key = layout::rooms + room.value, .keys_only = true});
      read(reads.get({layout::usage_total(room)}), then, [then](const Outcome& found) {
        if (found.one(0).created)
          then(Tally{JsonView{found.one(1).value}}.usage());
        else
          then(no_such("room"));
      });
    });
  }

private:
  /// Outcomes and usage are worth waiting for: they are tried for as long as the node has the room.
  Effort while_owned(const RoomId& room) {
    return {.wanted = [this, room] { return bool{session_.owned_since(room)}; }};
  }

  void count_usage(RoomId room, UsageRecord record, Handler<void> done) override {
    queues_.in_order(room, std::move(done), [=, this](const Handler<void>& then) {
      const auto keys = usage_rows::keys_of(room, record);
      Transaction reads;
      for (const auto& key : keys)
        reads.get({layout::usage + key});
      reads.get({.key = layout::rooms + room.value, .keys_only = true});
      const auto count = [=, this](const Outcome& found) {
        if (!found.one(keys.size()).created)
          return then(no_such("room"));
        usage_rows::Rows rows;
        for (std::size_t i = 0; i < keys.size(); ++i)
          rows[keys.at(i)] = found.one(i).value;
        usage_rows::count(rows, keys, record);
        Transaction sums;
        for (std::size_t i = 1; i < keys.size(); ++i) {
          const auto key = layout::usage + keys.at(i);
          sums.if_modified(key, found.one(i).modified).put(key, rows[keys.at(i)]);
        }
        write(room, {.key = layout::usage + keys[0], .modified = found.one(0).modified},
              rows[keys[0]], sums, then, while_owned(room));
      };
      read(reads, then, count, while_owned(room));
    });
  }

  void read_rows(usage_rows::Range range, Handler<usage_rows::Rows> done) override {
    const Range keys{layout::usage + range.first, layout::usage + range.end, rows_read_at_once};
    read(Transaction{}.get(keys), done, [done](const Outcome& found) {
      usage_rows::Rows rows;
      for (const auto& entry : found.all(0))
        rows.emplace(entry.key.substr(layout::usage.size()), entry.value);
      done(std::move(rows));
    });
  }

  void erase_rows(usage_rows::Range range, Handler<void> done) override {
    client_.commit(Transaction{}.erase({layout::usage + range.first, layout::usage + range.end}),
                   unless_failed<Outcome>(done, [done](const Outcome&) { done({}); }));
  }

  template <class Done, class Then>
  void read(const Transaction& reads, const Done& done, Then then, Effort effort = {}) {
    client_.commit(reads, unless_failed<Outcome>(done, std::move(then)), std::move(effort));
  }

  /// Gives `seen` that value, or deletes it, along with the rest of the transaction.
  void write(const RoomId& room, const Entry& seen, const std::optional<std::string>& value,
             Transaction transaction, const Handler<void>& done, Effort effort = {}) {
    const auto owned_since = session_.owned_since(room);
    if (!owned_since)
      return done(lease_lost());
    const auto owner = layout::owners + room.value;
    transaction.if_created(owner, owned_since).if_modified(seen.key, seen.modified);
    transaction.else_get(owner).else_get(seen.key).else_get(layout::head);
    if (value)
      transaction.put(seen.key, *value);
    else
      transaction.erase({seen.key});
    const bool mirrored = seen.key.starts_with(layout::live);
    if (mirrored)
      transaction.put(layout::head, {});

    const auto shown = unless_failed<void>(done, [=, this] {
      done(session_.owned_since(room) == owned_since ? Result<void>{} : lease_lost());
    });
    const auto judge = [=, this](const Outcome& outcome) {
      if (!outcome.succeeded && outcome.one(0).created != owned_since)
        return done(lease_lost());
      // An earlier attempt may have got through, with its answer lost.
      const auto& now = outcome.one(1);
      if (!outcome.succeeded && (now.created ? std::optional{now.value} : std::nullopt) != value)
        return done(Error{Errc::storage_failed, "etcd holds another version of the room", true});
      const auto revision = outcome.succeeded ? outcome.revision : outcome.one(2).modified;
      cluster_view_->mirror().reach(mirrored ? revision : Revision{}, shown);
    };
    client_.commit(transaction, unless_failed<Outcome>(done, judge), std::move(effort));
  }

  void with_room(const RoomId& room, Handler<void> done,
                 std::function<void(const Entry&, const Handler<void>&)> change) {
    queues_.in_order(room, std::move(done), [=, this](const Handler<void>& then) {
      read(Transaction{}.get({layout::rooms + room.value}), then, [=](const Outcome& found) {
        if (found.one(0).created)
          change(found.one(0), then);
        else
          then(no_such("room"));
      });
    });
  }

  void edit_room(const RoomId& room, std::function<void(StoredRoom&)> edit, Handler<void> done) {
    with_room(room, std::move(done), [=, this](const Entry& entry, const Handler<void>& then) {
      auto stored = layout::room_in(entry);
      edit(stored);
      write(room, entry, layout::encode(stored), {}, then);
    });
  }

  void fill_page(const RoomId& room, std::string from, const std::shared_ptr<TurnPage>& page,
                 PageLimit limit, const Handler<TurnPage>& done) {
    auto range = under(layout::turns(room));
    range.key = std::move(from);
    // One more than fits tells where the next page begins.
    range.limit = std::min(limit.items_left(), turns_read_at_once - 1) + 1;
    const auto add = [=, this, asked = range.limit](const Outcome& found) {
      const auto owned_since = found.one(0).created;
      auto left = limit;
      for (const auto& entry : found.all(1)) {
        if (!page->add(turn_under(owned_since, entry), left))
          break;
        // Only its owner knows how an unfinished turn is doing.
        if (!page->turns.back().outcome.present() && owned_since != session_.owned_since(room))
          return done(Error{Errc::unavailable, "the room has just got another owner", true});
      }
      if (page->next || found.all(1).size() < asked)
        done(std::move(*page));
      else
        fill_page(room, found.all(1).back().key + '\0', page, left, done);
    };
    read(Transaction{}.get({layout::owners + room.value}).get(range), done, add);
  }

  void add_turn(const RoomId& room, const Entry& last, const Idempotency& idempotency,
                const Handler<NumberedTurn>& done) {
    const StoredTurn stored{++layout::number_in(last), {}, idempotency};
    const auto number = std::to_string(stored.turn.value);
    Transaction more;
    more.if_modified(layout::last_turn(room), last.modified).put(layout::last_turn(room), number);
    if (!idempotency.key.empty())
      more.put(layout::turn_with_key(room, idempotency.key), number);
    write(room, {layout::turn(room, stored.turn)}, layout::encode(stored), more,
          unless_failed<void>(done, [stored, done] { done(NumberedTurn{stored}); }));
  }

  void join_turn(const RoomId& room, TurnId turn, const Idempotency& idempotency,
                 const Handler<NumberedTurn>& done) {
    read(Transaction{}.get({layout::turn(room, turn)}), done, [=, this](const Outcome& found) {
      const auto owned_since = session_.owned_since(room);
      if (!owned_since)
        return done(lease_lost());
      auto stored = turn_under(owned_since, found.one(0));
      if (stored.idempotency.request != idempotency.request)
        return done(reused_idempotency_key());
      done(NumberedTurn{std::move(stored), true});
    });
  }

  /// What it fails to drop goes with a later turn.
  void drop_old_turns(const RoomId& room, const std::function<void()>& done) {
    const auto anyway = [done](const auto&) { done(); };
    const auto owned_since = session_.owned_since(room);
    const auto erase = [=, this](const Outcome& old) {
      Transaction erasures;
      erasures.if_created(layout::owners + room.value, owned_since);
      for (std::size_t i = 0; i < old.found.size(); ++i) {
        const auto& entry = old.one(i);
        if (!entry.created)
          continue;
        erasures.if_modified(entry.key, entry.modified).erase({entry.key});
        erasures.erase({layout::turn_with_key(room, layout::turn_in(entry).idempotency.key)});
      }
      client_.commit(erasures, anyway);
    };
    auto keys = under(layout::turns(room));
    keys.keys_only = true;
    read(Transaction{}.get(keys), anyway, [=, this](const Outcome& found) {
      Transaction old;
      std::size_t ended = 0;
      for (const auto& entry : found.all(0))
        if (entry.modified != entry.created || entry.created < owned_since)
          if (++ended > turns_kept_ && ended <= turns_kept_ + turns_dropped_at_once)
            old.get({entry.key});
      if (owned_since && ended > turns_kept_)
        read(old, anyway, erase);
      else
        done();
    });
  }

  std::shared_ptr<ClusterView> cluster_view_;
  Client& client_;
  Session& session_;
  std::size_t turns_kept_;
  RoomQueues queues_{client_.loop()};
};

} // namespace

std::shared_ptr<Store> make_store(std::shared_ptr<ClusterView> cluster_view,
                                  std::size_t turns_kept) {
  return std::make_shared<EtcdStore>(std::move(cluster_view), turns_kept);
}

Json fit_for_etcd(Json outcome) {
  while (outcome.text().size() > largest_outcome && outcome["text"].text().size() > 2) {
    JsonObject shorter;
    for (const auto& member : outcome.members()) {
      if (!member.key.equals("text")) {
        shorter.add(member);
        continue;
      }
      const auto text = member.value.string();
      shorter.add("text", utf8_prefix(text, std::min(text.size() / 4 * 3, largest_outcome)));
    }
    outcome = shorter.json();
  }
  return outcome;
}

} // namespace roomhost::etcd
