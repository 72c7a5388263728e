#include <roomhost/node/api/routes.hpp>

#include <roomhost/messages/config/room_spec.hpp>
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

/// Gathers one page of statuses, which may come in any order.
struct RoomPage {
  std::vector<std::optional<RoomStatus>> rooms;
  std::optional<RoomId> next;
  std::size_t awaited = 0;

  std::string json() const {
    JsonArray listed;
    for (const auto& room : rooms)
      if (room)
        listed.add(to_json(*room));
    JsonObject page;
    page.add("rooms", listed);
    return (next ? page.add("next", next->value) : page.add("next", JsonView{})).take();
  }
};

} // namespace

void list_rooms(Request& request) {
  const auto limit = request.limit(100, 1000);
  if (!limit)
    return request.http->refuse(limit.error());
  auto ids = request.node.rooms.ids_after({request.query["cursor"]}, *limit + 1);
  const auto page = std::make_shared<RoomPage>();
  if (ids.size() > *limit) {
    ids.pop_back();
    page->next = ids.back();
  }
  if (ids.empty())
    return request.http->respond_json(200, page->json());
  page->rooms.resize(ids.size());
  page->awaited = ids.size();
  for (std::size_t i = 0; i < ids.size(); ++i)
    request.node.rooms.status(ids[i], [page, i, http = request.http](Result<RoomStatus> status) {
      // One that fails was deleted meanwhile.
      if (status)
        page->rooms[i] = std::move(*status);
      if (--page->awaited == 0)
        http->respond_json(200, page->json());
    });
}

void put_room(Request& request) {
  auto& rooms = request.node.rooms;
  const auto answer = [&rooms, id = request.room,
                       http = request.http](Exchange&, const std::optional<std::string>& token) {
    // The token is shown only here, so nothing that befalls the status may withhold it.
    rooms.status(id, [id, http, token](const Result<RoomStatus>& status) {
      if (token)
        http->add_header("Location", "/v1/rooms/" + id.value);
      auto room = to_json(status ? *status : RoomStatus{id});
      http->respond_json(token ? 201 : 200, room.add("token", token).take());
    });
  };
  rooms.put(request.room, std::move(request.body),
            request.answering<std::optional<std::string>>(answer));
}

void show_room(Request& request) {
  request.node.rooms.status(
      request.room, request.answering<RoomStatus>([](Exchange& http, const RoomStatus& status) {
        http.respond_json(200, to_json(status).take());
      }));
}

void show_spec(Request& request) {
  request.http->respond_json(200, mask_room_spec(request.node.rooms.find(request.room)->spec.body));
}

void delete_room(Request& request) {
  request.node.rooms.remove(
      request.room, request.answering<void>([](Exchange& http) { http.respond(204, {}, {}); }));
}

void start_room(Request& request) {
  request.cancel_when_gone(request.node.host.start(request.room, then_show_room(request)));
}

void retire_room(Request& request) {
  const auto body = request.object_with({"drain"});
  if (!body)
    return request.http->refuse(body.error());
  const auto drain = (*body)["drain"];
  if (!drain.missing() && !drain.is_true() && !drain.is_false())
    return request.http->refuse(bad_request("drain must be true or false"));
  request.cancel_when_gone(
      request.node.host.retire(request.room, drain.is_true() ? RetireMode::drain : RetireMode::now,
                               then_show_room(request)));
}

void reset_room(Request& request) {
  request.node.host.reset(request.room, then_show_room(request));
}

void rotate_token(Request& request) {
  request.node.rooms.rotate_token(
      request.room, request.answering<std::string>([](Exchange& http, const std::string& token) {
        http.respond_json(200, JsonObject{}.add("token", token).take());
      }));
}

} // namespace roomhost::serve
