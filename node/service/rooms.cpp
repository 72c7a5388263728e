#include <roomhost/node/service/rooms.hpp>

#include <roomhost/config/room_spec.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/service/tokens.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/lease.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

using PutHandler = Handler<std::optional<std::string>>;

constexpr std::string_view room_token_prefix = "rhr";
/// After a reload, so that requests are served in between.
constexpr std::size_t rooms_reread_at_once = 128;

/// The host's stand-in for a spec that cannot be read: it has a status and can be removed.
RoomSpec inert_spec() {
  static const auto settings =
      std::make_shared<const RoomSettings>(RoomSettings{.claims_workspace = false});
  return {"/", settings};
}

std::unique_ptr<Error> boxed(const std::optional<Error>& error) {
  return error ? std::make_unique<Error>(*error) : nullptr;
}

std::optional<Error> unboxed(const std::unique_ptr<Error>& error) {
  return error ? std::optional{*error} : std::nullopt;
}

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

Operation Rooms::status(const RoomId& id, Handler<RoomStatus> done) {
  if (auto* room = find(id))
    make_known(id, *room);
  return parts_.host.status(id, [this, id, done = std::move(done)](Result<RoomStatus> status) {
    const auto* room = find(id);
    if (!status || !room)
      return done(std::move(status));
    if (!room->fault)
      return check_workspace(std::move(*status), done);
    status->last_error = *room->fault;
    if (room->settings == inert_spec().settings)
      status->workspace.clear();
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

// -- From the host to the store -------------------------------------------------------------------

/// An event may hide the cause, and none says that an error is cleared, so the status is asked.
void Rooms::observe(const Event& event) {
  const auto* changed = std::get_if<event::RoomChanged>(&event.body);
  const auto* warning = std::get_if<event::Warning>(&event.body);
  const auto* room = changed ? find(event.room) : nullptr;
  if ((room && (changed->error || room->last_error)) ||
      (warning && warning->error.code == Errc::credentials_refused))
    store_last_error(event.room, [](const Result<void>&) {});
}

void Rooms::store_last_error(const RoomId& id, Handler<void> done) {
  parts_.changes.run(id, std::move(done), [this, id](const Handler<void>& then) {
    parts_.host.status(id, [this, id, then](const Result<RoomStatus>& status) {
      const auto* room = find(id);
      if (!status || !room || status->last_error == unboxed(room->last_error))
        return then({});
      const auto saved = [this, id, error = status->last_error, then](const Result<void>& result) {
        if (auto* kept = find(id); kept && result)
          kept->last_error = boxed(error);
        then(result);
      };
      parts_.store.replace_last_error(id, status->last_error, saved);
    });
  });
}

// -- From the store and the config to the host ----------------------------------------------------

void Rooms::set_defaults(RoomDefaults defaults) {
  defaults_ = std::move(defaults);
  reinstall_after({});
}

void Rooms::reinstall_after(const RoomId& cursor) {
  const auto ids = ids_after(cursor, rooms_reread_at_once);
  for (const auto& id : ids)
    if (auto& room = rooms_.at(id); room.settings && !room.leaving)
      install(id, room, SpecChange::next_generation);
  if (!ids.empty())
    boost::asio::post(parts_.loop, [this, last = ids.back()] { reinstall_after(last); });
}

void Rooms::restore(std::vector<StoredRoom> stored) {
  token_hashes_.reserve(stored.size());
  for (auto& each : stored)
    adopt(std::move(each));
}

void Rooms::make_known(const RoomId& id, Room& room) {
  if (room.settings)
    return;
  install(id, room, SpecChange::drain);
  warn_if_unconfined(id, room);
}

Result<RoomSpec> Rooms::read_spec(const RoomId& id, const StoredSpec& spec) const {
  auto read = parse_room_spec(spec.body, defaults_.settings, spec.base);
  if (read)
    if (auto checked = check_spec(id, *read); !checked)
      return checked.error();
  return read;
}

Room& Rooms::adopt(StoredRoom stored) {
  Room made{std::move(stored.spec), std::move(stored.token_hash), stored.generation,
            boxed(stored.last_error)};
  auto& room = rooms_.emplace_hint(rooms_.end(), std::move(stored.id), std::move(made))->second;
  token_hashes_.insert(room.token_hash);
  return room;
}

void Rooms::install(const RoomId& id, Room& room, SpecChange change) {
  auto spec = read_spec(id, room.spec);
  room.fault = nullptr;
  if (!spec) {
    room.fault = std::make_unique<Error>(
        Error{Errc::invalid_config,
              "the room's spec does not fit the node's config: " + spec.error().detail});
    parts_.log.note(LogLevel::warn, room.fault->message(), id, room.generation);
    if (room.settings)
      return;
    spec = inert_spec();
  }
  room.settings = spec->settings;
  if (auto taken = parts_.host.restore(id, std::move(*spec), room.generation,
                                       unboxed(room.last_error), change);
      !taken)
    room.fault = std::make_unique<Error>(taken.error());
}

/// Only the host knows the room's generation.
void Rooms::note(LogLevel level, std::string message, const RoomId& id) {
  parts_.host.status(id, [&log = parts_.log, level, message = std::move(message),
                          id](const Result<RoomStatus>& status) {
    log.note(level, message, id, status ? status->generation : Generation{});
  });
}

void Rooms::warn_if_unconfined(const RoomId& id, const Room& room) {
  if (runs_unconfined(*room.settings))
    note(LogLevel::warn,
         "the room's agent has built-in tools and no sandbox: it can read the other "
         "rooms' files and the node's secrets",
         id);
}

// -- Other nodes' changes -------------------------------------------------------------------------

void Rooms::mirror(StoredRoom stored, bool owned) {
  auto* room = find(stored.id);
  if (!room) {
    adopt(std::move(stored));
    return;
  }
  const bool new_spec = room->spec.body != stored.spec.body || room->spec.base != stored.spec.base;
  const bool new_token = room->token_hash != stored.token_hash;
  const bool has_run =
      room->generation != stored.generation || unboxed(room->last_error) != stored.last_error;
  if (!owned && (new_spec || new_token || has_run))
    forget(stored.id);
  room->spec = std::move(stored.spec);
  room->generation = stored.generation;
  room->last_error = boxed(stored.last_error);
  if (new_spec && room->settings && !room->leaving)
    install(stored.id, *room, SpecChange::drain);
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
    token_hashes_.erase(gone.mapped().token_hash);
    revoke(gone.mapped().token_grants);
    revoke(gone.mapped().admin_grants);
  }
}

void Rooms::forget(const RoomId& id) {
  auto* room = find(id);
  if (!room)
    return;
  if (std::exchange(room->settings, nullptr))
    parts_.host.forget(id);
  room->fault = nullptr;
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
          return then(Error{Errc::already_exists,
                            fmt::format("there is already a room {}", in_quotes(id.value))});
        auto whole =
            options.keep_secrets ? unmask_room_spec(body, is_new ? "" : room->spec.body) : body;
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

void Rooms::create(const RoomId& id, StoredSpec spec, const PutHandler& done) {
  if (rooms_.size() + being_created_ >= defaults_.max_rooms)
    return done(Error{
        Errc::at_capacity,
        fmt::format("there are too many rooms (node.maxRooms is {})", defaults_.max_rooms), true});
  const auto token = new_token(room_token_prefix);
  const StoredRoom stored{id, std::move(spec), sha256_hex(token)};
  ++being_created_;
  parts_.store.create_room(stored, [this, stored, token, done](const Result<void>& saved) {
    --being_created_;
    if (!saved)
      return done(saved.error());
    parts_.log.note(LogLevel::info, "room created", stored.id);
    make_known(stored.id, adopt(stored));
    done(std::optional{token});
  });
}

void Rooms::replace(const RoomId& id, StoredSpec spec, const PutHandler& done) {
  parts_.store.replace_spec(id, spec, [this, id, spec, done](const Result<void>& saved) {
    if (!saved)
      return done(saved.error());
    auto& room = rooms_.at(id);
    room.spec = spec;
    install(id, room, SpecChange::drain);
    note(LogLevel::info, "spec replaced", id);
    warn_if_unconfined(id, room);
    done(std::optional<std::string>{});
  });
}

/// The conversation goes before the record, so a crash in between leaves a room to delete again,
/// never a conversation that no room owns.
void Rooms::remove(RoomId id, Handler<void> done) {
  parts_.changes.run(id, std::move(done), [this, id](const Handler<void>& then) {
    auto* room = find(id);
    if (!room)
      return then(no_such_room(id));
    room->leaving = true;
    const Handler<void> conclude = [this, id, then](const Result<void>& erased) {
      if (!erased)
        keep_after_all(id);
      then(erased);
    };
    parts_.host.status(id, [this, id](const Result<RoomStatus>& status) {
      if (auto* leaving = find(id); leaving && status)
        leaving->generation = status->generation;
    });
    parts_.host.remove(id, [this, id, conclude](const Result<void>& removed) {
      if (removed)
        erase_stored(id, conclude);
      else
        conclude(removed);
    });
  });
}

/// The host may have let go of the room, and of its count of events.
void Rooms::keep_after_all(const RoomId& id) {
  auto* room = find(id);
  if (!room)
    return;
  room->leaving = false;
  room->settings = nullptr;
  room->event_origin = new_event_origin();
  install(id, *room, SpecChange::next_generation);
}

void Rooms::erase_stored(const RoomId& id, const Handler<void>& done) {
  const auto* room = find(id);
  const auto last = room ? room->generation : Generation{};
  parts_.store.delete_room(id, [this, id, last, done](const Result<void>& erased) {
    if (erased) {
      drop(id);
      parts_.log.note(LogLevel::info, "room deleted", id, last);
    }
    done(erased);
  });
}

void Rooms::set_token_hash(Room& room, std::string hash) {
  token_hashes_.erase(room.token_hash);
  room.token_hash = std::move(hash);
  token_hashes_.insert(room.token_hash);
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
