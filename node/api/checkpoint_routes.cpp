#include <roomhost/node/api/routes.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

std::optional<TurnId> turn_in(JsonView number) {
  const auto value = number.integer();
  return value && *value >= 0 ? std::optional{TurnId{static_cast<std::uint64_t>(*value)}}
                              : std::nullopt;
}

Error bad_turn(std::string_view name) {
  return bad_request(
      fmt::format("{} must be a turn's number, or 0 for the time before the first", name));
}

void send_diff(Request& request, DiffRequest asked) {
  const bool as_text = request.mentions("Accept", "text/x-diff");
  const auto has_patch = request.flag("patch", true);
  if (!has_patch || (as_text && !*has_patch))
    return request.http->refuse(has_patch ? bad_request("patch=false does not go with text/x-diff")
                                          : has_patch.error());
  asked.patch = as_text ? PatchForm::bytes : *has_patch ? PatchForm::utf8 : PatchForm::none;
  const auto answer = [form = asked.patch, room = request.room](httpd::Exchange& http, Diff diff) {
    if (form == PatchForm::bytes) {
      mark_as_download(http, room.value + ".patch");
      return http.respond(200, "text/x-diff", {std::move(diff.patch)});
    }
    JsonArray files;
    for (const auto& file : diff.files)
      files.add(to_json(file));
    JsonObject out;
    out.add("files", files);
    if (form == PatchForm::utf8)
      out.add("patch", diff.patch);
    http.respond_json(200, out.take());
  };
  request.cancel_when_gone(
      request.node.host.diff(request.room, asked, request.answering<Diff>(answer)));
}

Result<RewindRequest> rewind_asked_by(Request& request) {
  const auto body = request.object_with({"turn", "undo", "files", "conversation"});
  if (!body)
    return body.error();
  const auto turn = (*body)["turn"];
  const auto undo = turn.is_string() && turn.string().starts_with("undo") ? turn : (*body)["undo"];
  if (turn.missing() == (*body)["undo"].missing())
    return bad_request(R"(the body must have "turn" or "undo", and not both)");
  if (undo.missing() && !turn_in(turn))
    return bad_turn("turn");
  if (!undo.missing() && undo.string().empty())
    return bad_request("undo must be that of an earlier rewind");
  const auto files = flag_in(*body, "files", true);
  const auto conversation = flag_in(*body, "conversation", true);
  if (!files || !conversation)
    return files ? conversation.error() : files.error();
  return RewindRequest{turn_in(turn).value_or(TurnId{}), undo.string(), *files, *conversation};
}

Result<ForkOrder> fork_asked_by(Request& request) {
  const auto body = request.object_with({"id", "workspace", "turn", "spec"});
  if (!body)
    return body.error();
  const ForkOrder order{request.room,
                        {(*body)["id"].string()},
                        (*body)["workspace"].string(),
                        turn_in((*body)["turn"]),
                        body->share((*body)["spec"])};
  if (!order.id.valid())
    return bad_request("id must be the new room's, and match [A-Za-z0-9][A-Za-z0-9_.-]{0,127}");
  if (order.workspace.empty())
    return bad_request("workspace must be the new room's folder");
  if (!order.turn && !(*body)["turn"].missing())
    return bad_turn("turn");
  if (!order.spec.missing() && (!order.spec.is_object() || order.spec["workspace"].present()))
    return bad_request("spec must be an object, with no workspace");
  return order;
}

} // namespace

void show_turn_diff(Request& request) {
  const TurnId turn{whole_number(request.argument).value_or(0)};
  if (!turn)
    return request.http->refuse({Errc::not_found, "there is no such turn"});
  send_diff(request, {.turn = turn});
}

void show_diff(Request& request) {
  std::array<std::optional<TurnId>, 2> ends;
  for (const auto& [name, end] : {std::pair{"from", &ends[0]}, {"to", &ends[1]}}) {
    const auto given = request.query.find(name);
    if (given == request.query.end())
      continue;
    const auto number = whole_number(given->second);
    if (!number)
      return request.http->refuse(bad_turn(name));
    *end = TurnId{*number};
  }
  send_diff(request, {.from = ends[0].value_or(TurnId{}), .to = ends[1]});
}

void rewind_room(Request& request) {
  const auto asked = rewind_asked_by(request);
  if (!asked)
    return request.http->refuse(asked.error());
  request.node.host.rewind(
      request.room, *asked,
      request.answering<Rewound>([](httpd::Exchange& http, const Rewound& rewound) {
        http.respond_json(200, JsonObject{}.add("undo", rewound.undo).take());
      }));
}

void fork_room(Request& request) {
  auto order = fork_asked_by(request);
  if (!order)
    return request.http->refuse(order.error());
  order->own = request.node.own_room;
  const auto answer = [&node = request.node, id = order->id,
                       http = request.http](httpd::Exchange&, const NewFork& fork) {
    answer_with_token(node, http, id, fork.token, fork.turn);
  };
  request.node.rooms.fork(std::move(*order), request.answering<NewFork>(answer));
}

} // namespace roomhost::serve
