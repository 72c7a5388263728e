#include <roomhost/node/api/routes.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/array_page.hpp>
#include <roomhost/node/api/turn_client.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

Result<Prompt> prompt_in(const Json& body) {
  Prompt prompt{body["prompt"].string()};
  if (trim(prompt.text).empty())
    return bad_request("prompt must be a string that is not blank");
  const auto images = body["images"];
  if (!images.missing() && !images.is_array())
    return bad_request("images must be an array");
  for (const auto& image : images.elements()) {
    prompt.images.push_back({image["data"].string(), image["mimeType"].string()});
    const auto& [data, mime_type] = prompt.images.back();
    const auto is_base64 = [](char c) {
      return is_alphanumeric(c) || c == '+' || c == '/' || c == '=';
    };
    if (data.empty() || !std::all_of(data.begin(), data.end(), is_base64) ||
        !mime_type.starts_with("image/"))
      return bad_request(fmt::format("images[{}] needs data in base64, and a mimeType such as "
                                     "image/png",
                                     prompt.images.size() - 1));
  }
  return prompt;
}

/// Calls `then` with the turn that the path names, or refuses the request.
void with_turn(const Request& request, std::function<void(const StoredTurn&)> then) {
  const TurnId turn{whole_number(request.argument).value_or(0)};
  const Error unknown{Errc::not_found,
                      fmt::format("the room keeps no turn {}", in_quotes(request.argument))};
  if (!turn)
    return request.http->refuse(unknown);
  const auto pick = [turn, unknown, then = std::move(then)](httpd::Exchange& http,
                                                            const TurnPage& found) {
    if (found.turns.empty() || found.turns.front().turn != turn)
      http.refuse(unknown);
    else
      then(found.turns.front());
  };
  request.node.turns.read(request.room, turn, PageLimit{1}, request.answering<TurnPage>(pick));
}

/// A turn that ended first is no error: the caller could not have known.
void cancel_in_host(Host& host, const RoomId& room, TurnId turn, httpd::ExchangePtr http) {
  host.cancel_turn(room, turn, [http = std::move(http)](const Result<void>& cancelled) {
    if (!cancelled && cancelled.error().code != Errc::not_found)
      return http->refuse(cancelled.error());
    http->respond_json(200, JsonObject{}.add("cancelled", static_cast<bool>(cancelled)).take());
  });
}

} // namespace

void post_turn(Request& request) {
  const auto body = request.object_with({"prompt", "images", "metadata"});
  auto prompt = body ? prompt_in(*body) : body.error();
  if (!prompt)
    return request.http->refuse(prompt.error());
  const auto metadata = (*body)["metadata"];
  if (metadata.missing())
    return submit_turn(request, std::move(*prompt), {});
  if (request.node.turns.journal() == nullptr)
    return request.http->refuse(needs_database(Errc::invalid_request, "a turn's metadata"));
  submit_turn(request, std::move(*prompt), Json::trusted(std::string{metadata.text()}));
}

void steer_turn(Request& request) {
  const auto body = request.object_with({"prompt"});
  auto prompt = body ? prompt_in(*body) : body.error();
  if (!prompt)
    return request.http->refuse(prompt.error());
  const TurnId turn{whole_number(request.argument).value_or(0)};
  if (!turn)
    return request.http->refuse(
        {Errc::not_found, fmt::format("{} is not a turn's number", in_quotes(request.argument))});
  request.node.host.steer(
      request.room, turn, std::move(prompt->text),
      request.answering<void>([](httpd::Exchange& http) { http.respond_json(202, "{}"); }));
}

void list_turns(Request& request) {
  const auto limit = request.limit(50, 200);
  if (!limit)
    return request.http->refuse(limit.error());
  const auto cursor = numeric_cursor(request);
  if (!cursor)
    return request.http->refuse(cursor.error());
  const auto answer = [](httpd::Exchange& http, const TurnPage& found) {
    JsonArray turns;
    for (const auto& turn : found.turns)
      turns.add(turn.outcome);
    JsonObject page;
    page.add("turns", turns);
    if (found.next)
      page.add("next", std::to_string(found.next.value));
    else
      page.add("next", JsonView{});
    http.respond_json(200, page.take());
  };
  request.node.turns.read(request.room, TurnId{*cursor}, PageLimit{*limit},
                          request.answering<TurnPage>(answer));
}

void show_turn(Request& request) {
  with_turn(request, [http = request.http](const StoredTurn& record) {
    http->respond_json(200, std::string{record.outcome.text()});
  });
}

void cancel_turn(Request& request) {
  with_turn(request,
            [&host = request.node.host, room = request.room, http = request.http](
                const StoredTurn& record) { cancel_in_host(host, room, record.turn, http); });
}

void cancel_active_turn(Request& request) {
  cancel_in_host(request.node.host, request.room, {}, request.http);
}

void show_messages(Request& request) {
  const auto page = ArrayPage::asked_by(request);
  if (!page)
    return request.http->refuse(page.error());
  const auto answer = [page = *page](httpd::Exchange& http, Json messages) {
    page.send(http, "messages", std::move(messages));
  };
  request.cancel_when_gone(
      request.node.host.messages(request.room, request.trace(), request.answering<Json>(answer)));
}

void answer_question(Request& request) {
  const auto body = request.object_with({"value", "cancelled", "reason"});
  if (!body)
    return request.http->refuse(body.error());
  const auto value = (*body)["value"];
  const bool refused = (*body)["cancelled"].is_true();
  if (refused ? !value.missing() : !value.is_string() && !value.is_object())
    return request.http->refuse(bad_request(
        R"(the body must be {"value": an option, text or a filled form} or {"cancelled": true})"));
  const auto reason = (*body)["reason"];
  if (!reason.missing() && !reason.is_string())
    return request.http->refuse(bad_request("reason must be a string"));
  const auto given = value.is_object() ? std::string{value.text()} : value.string();
  request.node.host.answer(
      request.room, QuestionId{whole_number(request.argument).value_or(0)},
      refused ? Answer{} : Answer{given}, reason.string(),
      request.answering<void>([](httpd::Exchange& http) { http.respond_json(200, "{}"); }));
}

} // namespace roomhost::serve
