#include <roomhost/actors/room/request_relay.hpp>

#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

bool is_about_prompt(const msg::Call& call) {
  return call.method == Method::get_prompt ||
         (call.method == Method::complete && call.arguments["ref"]["type"].equals("ref/prompt"));
}

Result<std::string> subject_of(const msg::Call& call) {
  const bool completes = call.method == Method::complete;
  const std::string_view key = is_about_prompt(call) ? "name" : "uri";
  auto subject = (completes ? call.arguments["ref"] : JsonView{call.arguments})[key].string();
  if (subject.empty())
    return Error{Errc::invalid_request,
                 fmt::format("{} needs \"{}{}\", as a string", name_of(call.method),
                             completes ? "ref." : "", key)};
  if (subject.size() > most_uri_bytes)
    return Error{Errc::limit_exceeded,
                 fmt::format("\"{}\" is longer than {} bytes", key, most_uri_bytes)};
  return subject;
}

/// The request's params, naming its subject as the server does, and nothing else.
Json params_about(const msg::Call& call, std::string_view subject) {
  const bool prompt = is_about_prompt(call);
  const std::string_view key = prompt ? "name" : "uri";
  const auto ref =
      JsonObject{}.add("type", prompt ? "ref/prompt" : "ref/resource").add(key, subject).json();
  return call.method == Method::complete ? with_member(call.arguments, "ref", ref)
                                         : with_member(call.arguments, key, ref[key]);
}

ClientId client_of(const msg::Call& call) {
  return call.context ? call.context->client : ClientId{};
}

} // namespace

// -- Requests -------------------------------------------------------------------------------------

void RequestRelay::start(RoomGeneration& generation, Client client, msg::Call call) {
  Waiting request{std::move(client), std::move(call), lists_of(generation).now()};
  for (const auto kind : list_kinds)
    if (terms_of(kind).method == request.call.method)
      request.kinds = {kind};
  if (request.kinds.empty()) {
    auto subject = subject_of(request.call);
    if (!subject)
      return room_.refuse(request.call, subject.error());
    request.subject = std::move(*subject);
    request.kinds = is_about_prompt(request.call)
                        ? std::vector{ListKind::prompts}
                        : std::vector{ListKind::resources, ListKind::templates};
  }
  if (attempt(request))
    return;
  load_ += request.call;
  waiting_.push_back(std::move(request));
}

void RequestRelay::unsubscribe(const msg::Call& call) {
  const auto uri = subject_of(call);
  if (!uri)
    return room_.refuse(call, uri.error());
  listeners_.unsubscribe(client_of(call), *uri);
  room_.actor.tell(call.caller, msg::CallAnswered{call.ticket, ToolResult{Json::trusted("{}")}});
}

void RequestRelay::leave(const Departure& departure) {
  if (waiting_.remove_if([&](const Waiting& each) { return departure.of(each.client); }) > 0)
    advance();
}

void RequestRelay::fence() {
  for (const auto& request : std::exchange(waiting_, {}))
    room_.refuse(request.call, {Errc::generation_retired,
                                "the room was retired while the request was pending", true});
  load_ = {};
  lists_.reset();
  generation_ = nullptr;
}

Lists& RequestRelay::lists_of(RoomGeneration& generation) {
  generation_ = &generation;
  if (!lists_)
    lists_ = std::make_unique<Lists>(room_, generation);
  return *lists_;
}

void RequestRelay::advance() {
  load_ = {};
  std::set<ListKind> needed;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    if (attempt(*next)) {
      next = waiting_.erase(next);
      continue;
    }
    load_ += next->call;
    needed.insert(next->kinds.begin(), next->kinds.end());
    ++next;
  }
  for (const auto kind : list_kinds)
    if (!needed.contains(kind))
      lists_->stop_asking(kind);
}

/// Says whether the request has been answered or sent on. Not every server announces changes, so a
/// list and a refusal rest only on what was asked after the request came.
bool RequestRelay::attempt(Waiting& request) {
  const auto& kinds = request.kinds;
  const bool wants_list = request.subject.empty();
  if (!wants_list && !is_about_prompt(request.call)) {
    if (const auto servers = lists_->servers_with(ListKind::resources); servers.size() == 1) {
      send_on(request, servers.front(), request.subject);
      return true;
    }
  }
  const auto current = [&](ListKind kind) { return lists_->current(kind); };
  if (!wants_list && std::all_of(kinds.begin(), kinds.end(), current) && route(request))
    return true;

  bool fresh = true;
  std::vector<msg::PendingCall> spawned;
  for (const auto kind : kinds)
    fresh = lists_->refresh(kind, request.arrived, spawned) && fresh;
  for (const auto& actor : spawned) {
    room_.actor.monitor(actor.address());
    actors_.insert(actor.id());
  }
  if (fresh && wants_list)
    answer_list(request);
  else if (fresh && !route(request))
    refuse_unknown(request);
  return fresh;
}

/// A server that fails is left out, with a warning, unless none is left.
void RequestRelay::answer_list(Waiting& request) {
  const auto kind = request.kinds.front();
  const auto failures = lists_->failures(kind);
  if (!failures.empty() && failures.size() == lists_->servers_with(kind).size())
    return room_.refuse(request.call, failures.front());
  ever_listed_ = true;
  calls_.answer_now(std::move(request.client), request.call, lists_->index().merged(kind));
}

/// Says whether the lists know whose it is.
bool RequestRelay::route(Waiting& request) {
  if (is_about_prompt(request.call)) {
    const auto* home = lists_->index().prompt(request.subject);
    if (home != nullptr)
      send_on(request, home->server, home->name);
    return home != nullptr;
  }
  const auto server = lists_->index().server_of(request.subject);
  if (server)
    send_on(request, *server, request.subject);
  return server.has_value();
}

void RequestRelay::send_on(Waiting& request, std::size_t server, std::string_view own_name) {
  request.call.arguments = params_about(request.call, own_name);
  const auto& target = generation_->roster()->servers()[server];
  if (request.call.method == Method::subscribe)
    subscribe(request, target);
  else if (request.call.method == Method::complete && !target.offer.completions)
    calls_.answer_now(std::move(request.client), request.call,
                      Json::trusted(R"({"completion":{"values":[]}})"));
  else
    calls_.start_at(*generation_, server, std::move(request.client), std::move(request.call));
}

void RequestRelay::subscribe(Waiting& request, const Roster::Server& server) {
  const auto& name = server.status.name;
  if (!server.offer.subscriptions)
    return room_.refuse(request.call, {Errc::invalid_request,
                                       "server " + in_quotes(name) + " offers no subscriptions"});
  if (auto taken = listeners_.subscribe(client_of(request.call), request.subject, name); !taken)
    return room_.refuse(request.call, taken.error());
  calls_.answer_now(std::move(request.client), request.call, Json::trusted("{}"));
}

void RequestRelay::refuse_unknown(const Waiting& request) {
  generation_->tell_connections(msg::Revive{}); // It may belong to a server that has never come up.
  for (const auto kind : request.kinds)
    if (const auto failures = lists_->failures(kind); !failures.empty())
      return room_.refuse(request.call, failures.front());
  // A URI may hold a credential, so it is not quoted.
  room_.refuse(request.call,
               {Errc::not_found, is_about_prompt(request.call)
                                     ? "the room has no prompt named " + in_quotes(request.subject)
                                     : "the room has no such resource"});
}

// -- Servers --------------------------------------------------------------------------------------

void RequestRelay::on(msg::CallFinished& finished) {
  if (lists_ && lists_->on(finished))
    advance();
}

bool RequestRelay::on_down(const caf::actor_addr& actor) {
  if (actors_.erase(actor.id()) == 0)
    return false;
  if (lists_ && lists_->on_down(actor))
    advance();
  return true;
}

void RequestRelay::on_result(RoomGeneration& generation, std::size_t server, JsonView result) {
  const auto& servers = generation.roster()->servers();
  if (servers.size() > 1 && shows_list(generation, servers[server], ListKind::resources) &&
      result.text().find(R"("uri")") != std::string_view::npos)
    lists_of(generation).index().note_links(server, result);
}

void RequestRelay::on_notice(RoomGeneration& generation, const msg::ServerNoticed& noticed) {
  const auto& server = generation.roster()->servers()[noticed.server];
  const auto kind = noticed.notice.kind;
  if (kind == Notice::Kind::log || kind == Notice::Kind::elicitation_complete)
    return listeners_.announce(noticed.notice);
  if (!shows_list(generation, server,
                  kind == Notice::Kind::prompts_changed ? ListKind::prompts : ListKind::resources))
    return;
  if (kind == Notice::Kind::resource_updated)
    return listeners_.announce_update(server.status.name, noticed.notice);
  lists_changed(noticed.server, kind);
  unannounced_.insert(kind);
}

void RequestRelay::on_ready(RoomGeneration& generation, std::size_t server) {
  const auto& ready = generation.roster()->servers()[server];
  for (const auto kind : {ListKind::prompts, ListKind::resources}) {
    const auto notice =
        kind == ListKind::prompts ? Notice::Kind::prompts_changed : Notice::Kind::resources_changed;
    lists_changed(server, notice);
    if (ever_listed_ && shows_list(generation, ready, kind))
      unannounced_.insert(notice);
  }
  if (auto uris = listeners_.followed_at(ready.status.name);
      !uris.empty() && shows_list(generation, ready, ListKind::resources))
    room_.actor.tell(ready.connection, msg::Follow{std::move(uris)});
}

void RequestRelay::lists_changed(std::size_t server, Notice::Kind notice) {
  if (!lists_)
    return;
  for (const auto kind : list_kinds) {
    if ((kind == ListKind::prompts) != (notice == Notice::Kind::prompts_changed))
      continue;
    lists_->changed(kind, server);
    // A server that has come back without such a list will not be asked for it again.
    if (!shows_list(*generation_, generation_->roster()->servers()[server], kind))
      lists_->index().replace(kind, server, {});
  }
}

void RequestRelay::settle(RoomGeneration& generation) {
  if (listeners_.any_server_changed())
    for (const auto& name : listeners_.take_changed_servers())
      for (const auto& server : generation.roster()->servers())
        if (server.status.name == name && shows_list(generation, server, ListKind::resources))
          room_.actor.tell(server.connection, msg::Follow{listeners_.followed_at(name)});
  if (generation.ready() && !unannounced_.empty())
    for (const auto kind : std::exchange(unannounced_, {}))
      listeners_.announce({kind});
}

} // namespace roomhost
