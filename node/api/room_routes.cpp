#include <roomhost/node/api/routes.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/room_spec.hpp>
#include <roomhost/config/settings.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

namespace roomhost::serve {
namespace {

using httpd::Exchange;

/// A handler that answers a success with the room's status.
Handler<void> then_show_room(const Request& request) {
  return [request =
              Request{request.node, request.http, request.room}](const Result<void>& done) mutable {
    if (done)
      show_room(request);
    else
      request.http->refuse(done.error());
  };
}

JsonObject status_json(const Services& node, const RoomStatus& status) {
  auto json = to_json(status);
  if (!node.owner_of)
    return json;
  const auto owner = node.owner_of(status);
  return owner.empty() ? json.add("node", JsonView{}) : json.add("node", owner);
}

JsonObject budget_json(const Budget& budget) {
  JsonObject json;
  json.add("turnTokens", budget.turn_tokens).add("turnCost", budget.turn_cost);
  return json.add("roomTokens", budget.room_tokens).add("roomCost", budget.room_cost);
}

/// A spec does not show the agent and the budget that a room has from the node's config.
JsonObject with_settings(JsonObject status, const Room* room,
                         const std::optional<AgentStatus>& agent) {
  const auto* settings = room ? room->settings() : nullptr;
  if (settings && settings->budget != Budget{})
    status.add("budget", budget_json(settings->budget));
  if (settings && settings->checkpoints)
    status.add("checkpoints", true);
  if (!settings || !settings->agent)
    return status.add("agent", JsonView{});
  const auto& [kind, capabilities] = agent.value_or(status_of(*settings->agent));
  JsonObject shown;
  shown.add("model", settings->agent->model).add("kind", kind);
  return status.add("agent", shown.add("capabilities", names_of(capabilities)));
}

/// One that has no status was deleted meanwhile.
std::string page_json(const RoomPage& page) {
  JsonArray listed;
  PageLimit limit{PageLimit::unlimited, page.bytes};
  auto next = page.next;
  for (std::size_t i = 0; i < page.ids.size(); ++i) {
    const auto status = page.known.find(page.ids[i]);
    if (status == page.known.end())
      continue;
    if (!limit.take(status->second.text().size())) {
      next = page.ids[i - 1];
      break;
    }
    listed.add(status->second);
  }
  JsonObject json;
  json.add("rooms", listed);
  return (next ? json.add("next", next->value) : json.add("next", JsonView{})).take();
}

Result<LabelSet> labels_asked_by(const Request& request) {
  LabelSet labels;
  for (const auto& label : request.all_of("label")) {
    const auto colon = label.find(':');
    if (colon == std::string::npos || !config::is_label_name(label.substr(0, colon)))
      return bad_request("label must be a label's name, a colon and its value, as in "
                         "customer:acme, and not " +
                         in_quotes(label));
    labels.emplace(label.substr(0, colon), label.substr(colon + 1));
  }
  return labels;
}

} // namespace

void with_room_page(const Request& request, std::function<void(RoomPage)> then) {
  const auto limit = request.limit(100, 1000);
  auto labels = limit ? labels_asked_by(request) : limit.error();
  if (!labels)
    return request.http->refuse(labels.error());
  const auto cursor = request.query.find("cursor");
  auto found = [limit = *limit, http = request.http,
                then = std::move(then)](std::vector<RoomId> ids) {
    RoomPage page{std::move(ids)};
    if (page.ids.size() > limit) {
      page.ids.pop_back();
      page.next = page.ids.back();
    }
    http->attempt([&] { then(std::move(page)); });
  };
  request.node.rooms.search({.after = {cursor == request.query.end() ? "" : cursor->second},
                             .count = *limit + 1,
                             .labels = std::move(*labels),
                             .wanted = [http = request.http] { return !http->over(); },
                             .done = std::move(found)});
}

/// The statuses may come in any order.
void send_room_page(const Request& request, RoomPage page) {
  const auto shared = std::make_shared<RoomPage>(std::move(page));
  const auto awaited = std::make_shared<std::size_t>(1);
  const auto count_down = [shared, awaited, http = request.http] {
    if (--*awaited == 0)
      http->respond_json(200, page_json(*shared));
  };
  const auto add = [&node = request.node, shared, count_down](Result<RoomStatus> status) {
    if (status) {
      if (const auto why = shared->unknown.find(status->id); why != shared->unknown.end())
        status->last_error = why->second;
      shared->known.emplace(status->id, status_json(node, *status).json());
    }
    count_down();
  };
  for (const auto& id : shared->ids) {
    if (shared->known.contains(id))
      continue;
    ++*awaited;
    request.node.rooms.status(id, add);
  }
  count_down();
}

void list_rooms(Request& request) {
  with_room_page(request, [request](RoomPage page) { send_room_page(request, std::move(page)); });
}

/// The token is shown only here, so nothing that befalls the status may withhold it.
void answer_with_token(Services& node, const httpd::ExchangePtr& http, const RoomId& id,
                       const std::optional<std::string>& token, std::optional<TurnId> forked_at) {
  node.rooms.status(id, [&node, id, http, token, forked_at](const Result<RoomStatus>& status) {
    if (token)
      http->add_header("Location", "/v1/rooms/" + id.value);
    auto room = status_json(node, status ? *status : RoomStatus{id});
    http->respond_json(token ? 201 : 200, room.add("token", token).add("atTurn", forked_at).take());
  });
}

void put_room(Request& request) {
  const auto secrets = request.query.find("secrets");
  // A room has no entity tag, so no other value of the header can match.
  const PutOptions options{.only_if_new = request.http->header("If-None-Match") == "*",
                           .keep_secrets = secrets != request.query.end()};
  if (options.keep_secrets && secrets->second != "keep")
    return request.http->refuse(bad_request("secrets must be keep, or be left out"));
  auto& rooms = request.node.rooms;
  const auto answer = [&node = request.node, id = request.room,
                       http = request.http](Exchange&, const std::optional<std::string>& token) {
    answer_with_token(node, http, id, token);
  };
  rooms.put(request.room, std::move(request.body), options,
            request.answering<std::optional<std::string>>(answer));
}

void show_room(Request& request) {
  const auto answer = [&node = request.node](Exchange& http, const RoomStatus& status) {
    auto json = with_settings(status_json(node, status), node.rooms.find(status.id), status.agent);
    http.respond_json(200, json.take());
  };
  request.node.rooms.status(request.room, request.answering<RoomStatus>(answer));
}

void show_spec(Request& request) {
  request.http->respond_json(
      200, mask_room_spec(request.node.rooms.find(request.room)->stored.spec.body));
}

void delete_room(Request& request) {
  request.node.rooms.remove(
      request.room, request.answering<void>([](Exchange& http) { http.respond(204, {}, {}); }));
}

void start_room(Request& request) {
  request.cancel_when_gone(
      request.node.host.start(request.room, request.trace(), then_show_room(request)));
}

void retire_room(Request& request) {
  const auto body = request.object_with({"drain"});
  const auto drain = body ? flag_in(*body, "drain", false) : body.error();
  if (!drain)
    return request.http->refuse(drain.error());
  request.cancel_when_gone(request.node.host.retire(
      request.room, *drain ? RetireMode::drain : RetireMode::now, then_show_room(request)));
}

void reset_room(Request& request) {
  request.node.host.reset(request.room, then_show_room(request));
}

} // namespace roomhost::serve
