#include <roomhost/actors/room/roster.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost {

Roster::Roster(RoomContext& room, std::shared_ptr<const Snapshot> snapshot)
    : room_{room}, snapshot_{std::move(snapshot)}, made_{room.actor.now()} {
  for (const auto& entry : snapshot_->servers) {
    servers_.push_back({entry, {}, {entry.spec.name}});
    room_.report(event::ServerChanged{entry.spec.name, ServerState::connecting});
  }
}

std::vector<ServerStatus> Roster::statuses() const {
  std::vector<ServerStatus> statuses;
  statuses.reserve(servers_.size());
  for (const auto& server : servers_)
    statuses.push_back(server.status);
  return statuses;
}

void Roster::connect(std::size_t server, msg::Connection connection) {
  servers_[server].connection = std::move(connection);
}

std::optional<Error> Roster::on(msg::ServerChanged& changed) {
  auto& server = servers_[changed.server];
  change(server, changed.state, changed.error);
  if (changed.state == ServerState::ready) {
    server.offer = changed.offer;
    server.status.sign_in_url.clear();
    auto& record = room_.record.servers[server.status.name];
    if (changed.offer.era)
      record.era = changed.offer.era;
    if (!server.heard)
      record.start_time = room_.actor.now() - made_;
  }
  server.heard = server.heard || changed.state != ServerState::connecting;
  if (changed.tools != server.listed) {
    server.listed = std::move(changed.tools);
    stale_ = true;
  }
  return server.entry.spec.required && !server.listed ? changed.error : std::nullopt;
}

void Roster::on(msg::SignInWanted& wanted) {
  auto& status = servers_[wanted.server].status;
  status.sign_in_url = wanted.url;
  room_.report(event::SignInNeeded{status.name, std::move(wanted.url)});
}

void Roster::show(const std::map<std::string, std::size_t>& tools, bool counted) {
  for (auto& server : servers_) {
    const auto shown = tools.find(server.status.name);
    const bool up = shown != tools.end() && shown->second > 0;
    server.status.tools = up && counted ? shown->second : 0;
    if (up)
      change(server, ServerState::ready, std::nullopt);
    else
      change(server, ServerState::failed,
             Error{Errc::server_failed, (counted ? "the agent showed no tools from server "
                                                 : "the agent could not start server ") +
                                            in_quotes(server.status.name)});
  }
}

void Roster::report_closed() {
  for (auto& server : servers_)
    change(server, ServerState::closed, std::nullopt);
}

bool Roster::heard_from_all(bool optional_too) const {
  return std::all_of(servers_.begin(), servers_.end(), [&](const Server& server) {
    return server.heard || (!server.entry.spec.required && !optional_too);
  });
}

bool Roster::awaits_platform() const {
  return !servers_.empty() && servers_.front().entry.canonical && !servers_.front().heard;
}

std::optional<std::size_t> Roster::platform_with(std::string_view tool) const {
  if (servers_.empty() || !servers_.front().entry.canonical || !servers_.front().listed)
    return std::nullopt;
  for (const auto& listed : *servers_.front().listed)
    if (listed.name == tool)
      return 0;
  return std::nullopt;
}

Result<ToolList> Roster::propose(const Catalog& empty) {
  stale_ = false;
  const auto& base = catalog_ ? *catalog_ : empty;
  std::vector<ServerTools> lists;
  lists.reserve(servers_.size());
  for (const auto& server : servers_)
    lists.push_back(server.listed);
  auto next = base.with(lists);
  if (!next) {
    // Begin with what must be there, and take in each other list that still fits.
    for (std::size_t i = 0; i < lists.size(); ++i)
      if (catalog_ || !servers_[i].entry.spec.required)
        lists[i] = servers_[i].accepted;
    next = base.with(lists);
    if (!next)
      return next.error();
    for (std::size_t i = 0; i < lists.size(); ++i) {
      if (lists[i] == servers_[i].listed)
        continue;
      lists[i] = servers_[i].listed;
      if (auto larger = base.with(lists)) {
        next = std::move(larger);
      } else {
        keep_old_list(servers_[i], larger.error());
        lists[i] = servers_[i].accepted;
      }
    }
  }
  proposed_lists_ = std::move(lists);
  return proposed_.emplace(std::move(*next)).tools();
}

void Roster::accept() {
  catalog_ = std::exchange(proposed_, std::nullopt);
  for (std::size_t i = 0; i < servers_.size(); ++i) {
    auto& server = servers_[i];
    server.accepted = proposed_lists_[i];
    server.status.tools = server.accepted ? server.accepted->size() : 0;
  }
}

void Roster::reject(const Error& why) {
  proposed_.reset();
  for (std::size_t i = 0; i < servers_.size(); ++i)
    if (servers_[i].listed == proposed_lists_[i] && servers_[i].listed != servers_[i].accepted)
      keep_old_list(servers_[i], why);
}

void Roster::keep_old_list(Server& server, const Error& why) {
  const Error error{why.code, "the new tools of server " + in_quotes(server.status.name) +
                                  " were not taken: " + why.detail};
  server.listed = server.accepted;
  if (server.accepted)
    room_.report(event::Warning{error});
  else
    change(server, ServerState::failed, error);
}

void Roster::change(Server& server, ServerState state, std::optional<Error> error) {
  if (server.status.state == state && server.status.error == error)
    return;
  server.status.state = state;
  server.status.error = error;
  room_.report(event::ServerChanged{server.status.name, state, std::move(error)});
}

} // namespace roomhost
