#include <roomhost/node/service/rooms.hpp>

#include <roomhost/config/room_spec.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/service/tokens.hpp>
#include <roomhost/node/service/turn_history.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/lease.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

using PutHandler = Handler<std::optional<std::string>>;

constexpr std::string_view room_token_prefix = "rhr";
/// After a reload and in a search, so that requests are served in between.
constexpr std::size_t rooms_reread_at_once = 128;

void revoke(std::stop_source& grants) {
  std::exchange(grants, std::stop_source{std::nostopstate}).request_stop();
}

} // namespace

std::uint64_t new_event_origin() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

bool runs_unconfined(const RoomSettings& settings) {
  const auto& agent = settings.agent;
  return agent && !settings.sandbox && (!agent->builtin_tools || !agent->builtin_tools->empty());
}

Error no_such_room(const RoomId& id) {
  return {Errc::not_found, fmt::format("there is no room {}", in_quotes(id.value))};
}

Error room_exists(const RoomId& id) {
  return {Errc::already_exists, fmt::format("there is already a room {}", in_quotes(id.value))};
}

Grant Room::grant(bool admin) {
  auto& grants = admin ? admin_grants : token_grants;
  if (!grants.stop_possible())
    grants = {};
  return grants.get_token();
}

// -- Reading --------------------------------------------------------------------------------------

Room* Rooms::find(const RoomId& id) {
  const auto found = rooms_.find(id);
  return found == rooms_.end() ? nullptr : &found->second;
}

std::vector<RoomId> Rooms::ids_after(const RoomId& cursor, std::size_t count) const {
  std::vector<RoomId> ids;
  for (auto at = rooms_.upper_bound(cursor); at != rooms_.end() && ids.size() < count; ++at)
    ids.push_back(at->first);
  return ids;
}

void Rooms::search(RoomSearch search) {
  if (!search.wanted())
    return;
  if (search.labels.empty())
    return search.done(ids_after(search.after, search.count));
  const auto ids = ids_after(search.after, rooms_reread_at_once);
  for (const auto& id : ids) {
    auto& room = rooms_.at(id);
    make_known(room);
    if (room.settings() && std::ranges::includes(room.settings()->labels, search.labels))
      search.found.push_back(id);
    if (search.found.size() == search.count)
      return search.done(std::move(search.found));
  }
  if (ids.size() < rooms_reread_at_once)
    return search.done(std::move(search.found));
  search.after = ids.back();
  boost::asio::post(parts_.loop, [this, search = std::move(search)]() mutable {
    this->search(std::move(search));
  });
}

Operation Rooms::status(const RoomId& id, Handler<RoomStatus> done) {
  if (auto* room = find(id))
    make_known(*room);
  return parts_.host.status(id, [this, id, done = std::move(done)](Result<RoomStatus> status) {
    if (const auto* room = find(id); status && room && room->settings())
      check_workspace(std::move(*status), done);
    else
      done(std::move(status));
  });
}

/// Shows why the next start will fail if `workspaceRoot` has changed. Following links takes the
/// disk, so a path that is plainly below the root is left for that start to judge.
void Rooms::check_workspace(RoomStatus status, const Handler<RoomStatus>& done) {
  const auto& root = defaults_.workspace_root;
  if (!root || is_below(normal_path(status.workspace), normal_path(*root)))
    return done(std::move(status));
  pool_.run(
      [&rules = parts_.rules, status = std::move(status)]() mutable {
        if (auto admitted = rules.admit(status.workspace); !admitted)
          status.last_error = admitted.error();
        return status;
      },
      done);
}

// -- From the store and the config to the host ----------------------------------------------------

void Rooms::set_defaults(RoomDefaults defaults) {
  defaults_ = std::move(defaults);
  reinstall_after({});
}

void Rooms::reinstall_after(const RoomId& cursor) {
  const auto ids = ids_after(cursor, rooms_reread_at_once);
  for (const auto& id : ids)
    reinstall(id, SpecChange::next_generation);
  if (!ids.empty())
    boost::asio::post(parts_.loop, [this, last = ids.back()] { reinstall_after(last); });
}

/// It waits for a deletion that is under way, which the host would take it to call off.
void Rooms::reinstall(const RoomId& id, SpecChange change) {
  parts_.changes.between(id, [this, id, change] {
    if (auto* room = find(id); room && room->read)
      install(*room, change);
  });
}

void Rooms::restore(std::vector<StoredRoom> stored) {
  token_hashes_.reserve(stored.size());
  for (auto& each : stored)
    adopt(std::move(each));
}

void Rooms::make_known(Room& room) {
  if (room.read)
    return;
  install(room, SpecChange::drain);
  warn_if_unconfined(room);
}

void Rooms::recover(const RoomId& id, Handler<void> done) {
  if (auto* room = find(id))
    make_known(*room);
  parts_.host.recover(id, std::move(done));
}

Result<void> Rooms::check_storable(const RoomSettings& settings) const {
  if (settings.agent && settings.agent->recovery == Recovery::resume &&
      parts_.store.journal() == nullptr)
    return needs_database(Errc::invalid_config, R"(agent.recovery "resume")");
  return {};
}

Result<RoomSpec> Rooms::read_spec(const RoomId& id, const StoredSpec& spec) const {
  auto read = parse_room_spec(spec.body, defaults_.settings, spec.base);
  if (!read)
    return read;
  auto checked = check_spec(id, *read);
  if (checked)
    checked = check_storable(*read->settings);
  return checked ? read : checked.error();
}

Room& Rooms::adopt(StoredRoom stored) {
  auto id = stored.id;
  auto& room = rooms_.emplace_hint(rooms_.end(), std::move(id), Room{std::move(stored)})->second;
  token_hashes_.insert(room.stored.token_hash);
  return room;
}

void Rooms::install(Room& room, SpecChange change) {
  using Read = decltype(room.read)::element_type;
  const auto& [id, stored_spec, token_hash, generation, last_error] = room.stored;
  const auto spec = read_spec(id, stored_spec);
  const auto taken =
      spec ? parts_.host.restore(id, *spec, generation, last_error, change) : spec.error();
  if (taken) {
    room.read = std::make_unique<Read>(spec->settings);
    return;
  }
  const Error unusable{Errc::invalid_config,
                       "the room's spec does not fit the node's config: " + taken.error().detail};
  room.read = std::make_unique<Read>(unusable);
  parts_.host.restore_unusable(id, unusable, generation, last_error);
  note(LogLevel::warn, unusable.message(), id);
}

/// Only the host knows the room's generation.
void Rooms::note(LogLevel level, std::string message, const RoomId& id) {
  parts_.host.status(id, [&log = parts_.log, level, message = std::move(message),
                          id](const Result<RoomStatus>& status) {
    log.note(level, message, id, status ? status->generation : Generation{});
  });
}

void Rooms::warn_if_unconfined(const Room& room) {
  if (room.settings() && runs_unconfined(*room.settings()))
    note(LogLevel::warn,
         "the room's agent has built-in tools and no sandbox: it can read the other "
         "rooms' files and the node's secrets",
         room.stored.id);
}

// -- Other nodes' changes -------------------------------------------------------------------------

void Rooms::mirror(StoredRoom stored, bool owned) {
  auto* room = find(stored.id);
  if (!room) {
    adopt(std::move(stored));
    return;
  }
  auto& kept = room->stored;
  const bool new_spec = kept.spec.body != stored.spec.body || kept.spec.base != stored.spec.base;
  const bool new_token = kept.token_hash != stored.token_hash;
  const bool has_run = kept.generation != stored.generation || kept.last_error != stored.last_error;
  if (!owned && (new_spec || new_token || has_run))
    forget(stored.id);
  kept.spec = std::move(stored.spec);
  kept.generation = stored.generation;
  kept.last_error = std::move(stored.last_error);
  if (new_spec)
    reinstall(stored.id, SpecChange::drain);
  if (new_token)
    set_token_hash(*room, std::move(stored.token_hash));
}

void Rooms::mirror_all(std::vector<StoredRoom> stored,
                       const std::function<bool(const RoomId&)>& owned) {
  std::vector<RoomId> gone;
  auto next = stored.begin();
  for (const auto& known : rooms_) {
    next =
        std::find_if(next, stored.end(), [&](const auto& each) { return each.id >= known.first; });
    if (next == stored.end() || next->id != known.first)
      gone.push_back(known.first);
  }
  for (const auto& id : gone)
    drop(id);
  for (auto& each : stored) {
    const bool is_owned = owned(each.id);
    mirror(std::move(each), is_owned);
  }
}

void Rooms::drop(const RoomId& id) {
  forget(id);
  if (auto gone = rooms_.extract(id)) {
    token_hashes_.erase(gone.mapped().stored.token_hash);
    revoke(gone.mapped().token_grants);
    revoke(gone.mapped().admin_grants);
  }
}

void Rooms::forget(const RoomId& id) {
  auto* room = find(id);
  if (!room)
    return;
  if (std::exchange(room->read, nullptr))
    parts_.host.forget(id);
  room->event_origin = new_event_origin();
}

void Rooms::revoke_grants(const RoomId& id) {
  if (auto* room = find(id)) {
    revoke(room->token_grants);
    revoke(room->admin_grants);
  }
}

// -- Changes --------------------------------------------------------------------------------------

void Rooms::put(RoomId id, std::string body, PutOptions options, PutHandler done) {
  parts_.changes.run(
      id, std::move(done), [this, id, body = std::move(body), options](const PutHandler& then) {
        const auto* room = find(id);
        const bool is_new = room == nullptr;
        if (options.only_if_new && !is_new)
          return then(room_exists(id));
        auto whole = options.keep_secrets
                         ? unmask_room_spec(body, is_new ? "" : room->stored.spec.body)
                         : body;
        if (!whole)
          return then(whole.error());
        const StoredSpec spec{std::move(*whole), defaults_.base};
        const auto read = read_spec(id, spec);
        if (!read)
          return then(read.error());
        const auto prepare = [this, id, is_new, workspace = read->workspace] {
          auto admitted = parts_.rules.admit(workspace);
          if (admitted)
            admitted = check_lease(parts_.store.lease().get());
          return admitted && is_new ? erase_room_folder(parts_.state_dir, id) : admitted;
        };
        pool_.run(prepare, [this, id, spec, is_new, then](const Result<void>& prepared) {
          if (!prepared)
            then(prepared.error());
          else if (is_new)
            create(id, spec, then);
          else
            replace(id, spec, then);
        });
      });
}

Result<void> Rooms::check_room_count() const {
  if (rooms_.size() + being_created_ < defaults_.max_rooms)
    return {};
  return Error{Errc::at_capacity,
               fmt::format("there are too many rooms (node.maxRooms is {})", defaults_.max_rooms),
               true};
}

void Rooms::create(const RoomId& id, StoredSpec spec, const PutHandler& done) {
  if (const auto space = check_room_count(); !space)
    return done(space.error());
  const auto token = new_token(room_token_prefix);
  const StoredRoom stored{id, std::move(spec), sha256_hex(token)};
  ++being_created_;
  parts_.store.create_room(stored, [this, stored, token, done](const Result<void>& saved) {
    --being_created_;
    if (!saved)
      return done(saved.error());
    parts_.log.note(LogLevel::info, "room created", stored.id);
    make_known(adopt(stored));
    done(std::optional{token});
  });
}

void Rooms::replace(const RoomId& id, StoredSpec spec, const PutHandler& done) {
  parts_.store.replace_spec(id, spec, [this, id, spec, done](const Result<void>& saved) {
    if (!saved)
      return done(saved.error());
    auto& room = rooms_.at(id);
    room.stored.spec = spec;
    install(room, SpecChange::drain);
    note(LogLevel::info, "spec replaced", id);
    warn_if_unconfined(room);
    done(std::optional<std::string>{});
  });
}

/// The room deletes its own record, as its last step. If anything fails, it is still there.
void Rooms::remove(RoomId id, Handler<void> done) {
  parts_.changes.run(id, std::move(done), [this, id](const Handler<void>& then) {
    status(id, [this, id, then](const Result<RoomStatus>& before) {
      const auto last = before ? before->generation : Generation{};
      parts_.host.remove(id, [this, id, last, then](const Result<void>& removed) {
        if (removed) {
          drop(id);
          parts_.log.note(LogLevel::info, "room deleted", id, last);
        }
        then(removed);
      });
    });
  });
}

void Rooms::set_token_hash(Room& room, std::string hash) {
  token_hashes_.erase(room.stored.token_hash);
  room.stored.token_hash = std::move(hash);
  token_hashes_.insert(room.stored.token_hash);
  revoke(room.token_grants);
}

void Rooms::rotate_token(RoomId id, Handler<std::string> done) {
  parts_.changes.run(id, std::move(done), [this, id](const Handler<std::string>& then) {
    const auto token = new_token(room_token_prefix);
    const auto hash = sha256_hex(token);
    parts_.store.replace_token(id, hash, [this, id, token, hash, then](const Result<void>& saved) {
      if (!saved)
        return then(saved.error());
      set_token_hash(rooms_.at(id), hash);
      note(LogLevel::info, "token replaced", id);
      then(token);
    });
  });
}

} // namespace roomhost::serve
