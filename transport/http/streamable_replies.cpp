#include <roomhost/transport/http/streamable_link.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

using boost::asio::awaitable;

constexpr int most_fruitless_resumptions = 3;

bool opens_event_stream(const HttpResponseHead& head) {
  return head.ok() && head.media_type() == "text/event-stream";
}

/// 409 is what a server says until it has noticed that the last stream is gone.
bool is_passing_refusal(unsigned status) {
  return status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501);
}

} // namespace

void StreamableLink::report_unanswered(RequestId request, HttpTask& task, std::string detail) {
  if (!task.cancelled())
    inbox_.deliver(
        RequestFailed{request, RequestFailed::Cause::unknown_outcome, std::move(detail)});
}

awaitable<void> StreamableLink::take_body(HttpTask& task, RequestId request,
                                          HttpResponseHead head) {
  MessageBuffer body{options_};
  std::size_t size = 0;
  while (size <= options_.max_message_bytes) {
    const auto piece = co_await read(task);
    if (!piece)
      co_return report_unanswered(request, task, piece.error().detail);
    if (piece->empty())
      break;
    size += piece->size();
    body.append(*piece);
  }

  auto item = body.finish();
  if (!item && size > 0 && head.media_type() == "application/json")
    item = Unreadable{Unreadable::Cause::malformed};
  if (!item)
    co_return report_unanswered(
        request, task,
        fmt::format("answered HTTP {} with {}", head.status,
                    size == 0 ? "no response" : in_quotes(head.media_type()) + ", not MCP"));
  if (auto* unreadable = std::get_if<Unreadable>(&*item))
    unreadable->answers = request;
  else if (const auto& message = std::get<Json>(*item); !responds_to(message, request))
    co_return report_unanswered(
        request, task, "answered with something other than the response: " + quote(message.text()));
  inbox_.deliver(std::move(*item));
}

awaitable<void> StreamableLink::take_stream(HttpTask& task, RequestId request, Session session) {
  Reconnection place;
  for (bool open = true; open;) {
    const bool settled = co_await follow(task, place, request);
    if (settled) {
      // From here on, a withdrawal has no stream to drop.
      release(request, task);
      co_await skip_body(task);
      co_return;
    }
    if (session == no_session_)
      break;
    open = co_await resume_stream(task, *session, place);
  }
  report_unanswered(request, task, "ended its event stream without the response");
}

/// Reads the stream that the task has open. True if it has settled the request.
awaitable<bool> StreamableLink::follow(HttpTask& task, Reconnection& place, RequestId request) {
  MessageEvents events{options_, inbox_, request};
  auto parser = place.parser();
  const auto began = HttpTask::Clock::now();
  const auto ended = co_await read_events(task, parser, events);
  place.note_stream(parser, std::chrono::duration_cast<Millis>(HttpTask::Clock::now() - began));
  if (events.answered() || !request || !ended || !events.lost())
    co_return events.answered();
  inbox_.deliver(Unreadable{*events.lost(), request});
  co_return true;
}

awaitable<Result<HttpResponseHead>> StreamableLink::get(HttpTask& task, const McpSession& session,
                                                        const Reconnection& place) {
  auto request = new_stream_request();
  session.stamp(request);
  place.stamp(request);
  return task.exchange().send(std::move(request));
}

/// The request has been accepted, so no failure here may look like one that allows a second try.
awaitable<bool> StreamableLink::resume_stream(HttpTask& task, const McpSession& session,
                                              Reconnection& place) {
  while (place.resumable() && place.fruitless() < most_fruitless_resumptions && !task.cancelled()) {
    co_await task.pause_until(HttpTask::Clock::now() + place.delay());
    const auto head = co_await get(task, session, place);
    if (head && !is_passing_refusal(head->status))
      co_return opens_event_stream(*head);
    place.note_failure();
  }
  co_return false;
}

awaitable<void> StreamableLink::listen(HttpTask& task, Session session) {
  Reconnection place;
  // A server with no GET route answers 404 too. Only one that has had the stream open means by it
  // that the session is gone.
  bool offered = false;
  while (!task.cancelled()) {
    const auto head = co_await get(task, *session, place);
    if (!head &&
        (head.error().code == Errc::sign_in_required || head.error().code == Errc::unauthorized))
      co_return; // The next request will say so, unless only this stream needs a token.
    if (head && opens_event_stream(*head)) {
      offered = true;
      const RequestId none;
      co_await follow(task, place, none);
    } else if (!head || is_passing_refusal(head->status)) {
      place.note_failure();
    } else if (head->ok()) {
      co_return;
    } else {
      const auto refusal = co_await read_refusal(task, *head);
      if (task.cancelled())
        co_return;
      if (offered && session->is_unknown_to(refusal.status, refusal.body)) {
        session->forgotten = true;
        co_return inbox_.deliver(
            RequestFailed{{}, RequestFailed::Cause::session_expired, refusal.detail});
      }
      if (refusal.status == 401 || !place.resumable())
        co_return report({}, refusal);
      place.forget_place();
    }
    co_await task.pause_until(HttpTask::Clock::now() + place.delay());
  }
}

} // namespace roomhost
