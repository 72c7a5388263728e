#include <roomhost/actors/room/lists.hpp>

#include <roomhost/actors/listing.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {

bool shows_list(const RoomGeneration& generation, const Roster::Server& server, ListKind kind) {
  const auto& policy = generation.settings()->tool_policy;
  const auto& name = server.entry.spec.name;
  return kind == ListKind::prompts ? server.offer.prompts && prompts_allowed(policy, name)
                                   : server.offer.resources && resources_allowed(policy, name);
}

Lists::Lists(RoomContext& room, RoomGeneration& generation)
    : room_{room}, generation_{generation}, index_{*generation.roster()->snapshot(),
                                                   generation.settings()->limits},
      states_(generation.roster()->servers().size()) {}

Lists::~Lists() {
  for (const auto kind : list_kinds)
    stop_asking(kind);
}

std::vector<std::size_t> Lists::servers_with(ListKind kind) const {
  const auto& servers = generation_.roster()->servers();
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < servers.size(); ++i)
    if (shows_list(generation_, servers[i], kind))
      found.push_back(i);
  return found;
}

bool Lists::current(ListKind kind) const {
  const auto servers = servers_with(kind);
  return std::all_of(servers.begin(), servers.end(), [&](std::size_t server) {
    return state(kind, server).asked > state(kind, server).changed;
  });
}

bool Lists::refresh(ListKind kind, Moment after, std::vector<msg::PendingCall>& spawned) {
  std::set<std::size_t> behind;
  for (const auto server : servers_with(kind))
    if (state(kind, server).asked < after)
      behind.insert(server);
  if (behind.empty())
    return true;
  for (const auto& [id, asking] : asking_)
    if (asking.kind == kind)
      behind.erase(asking.server);
  for (const auto server : behind)
    spawned.push_back(ask(kind, server));
  return false;
}

msg::PendingCall Lists::ask(ListKind kind, std::size_t server) {
  const auto& asked = generation_.roster()->servers()[server];
  const auto id = ++room_.record.call;
  auto actor = spawn_listing(
      room_.actor.system(),
      {room_.actor.handle<msg::Supervisor>(), asked.connection, id, kind, generation_.settings(),
       asked.entry.spec.start_timeout.value_or(generation_.settings()->limits.start_timeout)});
  asking_.emplace(id, Asking{kind, server, now(), actor});
  return actor;
}

void Lists::stop_asking(ListKind kind) {
  std::erase_if(asking_, [&](const auto& each) {
    if (each.second.kind == kind)
      room_.actor.tell(each.second.actor, msg::AbortCall{});
    return each.second.kind == kind;
  });
}

std::vector<Error> Lists::failures(ListKind kind) const {
  std::vector<Error> errors;
  for (const auto server : servers_with(kind))
    if (const auto& failure = state(kind, server).failure)
      errors.push_back(*failure);
  return errors;
}

bool Lists::on(msg::CallFinished& finished) {
  const auto ended = asking_.extract(finished.call);
  if (!ended)
    return false;
  const auto& asking = ended.mapped();
  auto& list = state(asking.kind, asking.server);
  list.asked = asking.asked;
  list.failure.reset();
  index_.replace(asking.kind, asking.server, finished.result ? *finished.result : Json{});
  if (!finished.result) {
    const auto& cause = finished.result.error();
    list.failure =
        Error{cause.code,
              fmt::format("{} failed for server {}: {}", name_of(terms_of(asking.kind).method),
                          in_quotes(generation_.roster()->servers()[asking.server].status.name),
                          cause.detail),
              cause.retryable};
    room_.report(event::Warning{*list.failure});
  }
  return true;
}

bool Lists::on_down(const caf::actor_addr& actor) {
  const auto found = std::find_if(asking_.begin(), asking_.end(), [&](const auto& each) {
    return each.second.actor.address() == actor;
  });
  if (found == asking_.end())
    return false;
  msg::CallFinished crashed{found->first, Error{Errc::internal, "its actor has crashed"}};
  return on(crashed);
}

Lists::State& Lists::state(ListKind kind, std::size_t server) {
  return states_[server].at(static_cast<std::size_t>(kind));
}

const Lists::State& Lists::state(ListKind kind, std::size_t server) const {
  return states_[server].at(static_cast<std::size_t>(kind));
}

} // namespace roomhost
