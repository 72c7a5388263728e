#include <roomhost/node/api/event_stream.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/routes.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// A frame of this size is sent from where it lies, and not copied for each stream.
constexpr std::size_t large_frame_bytes = 16 * kib;

/// A stream that is `alone` has nobody to keep frames for.
void write_events(httpd::Exchange& http, EventFrames& source, bool alone,
                  const std::vector<Event>& events, std::function<void()> written) {
  if (events.empty())
    return written();
  httpd::Content content;
  for (const auto& event : events) {
    if (content.keep)
      http.write(std::exchange(content, {}));
    if (alone) {
      content.text += source.encode(event);
    } else if (const auto frame = source.shared(event); frame->size() < large_frame_bytes) {
      content.text += *frame;
    } else {
      content.shared = *frame;
      content.keep = frame;
    }
  }
  http.write(std::move(content), std::move(written));
}

/// `origin` is what the stream's ids count on from.
void stream_events(Request& request, std::optional<RoomId> room, std::uint64_t origin) {
  const auto http = request.http;
  WatchRequest watch{std::move(room)};
  bool restarted = false;
  if (const auto header = http->header("Last-Event-ID"); !header.empty()) {
    const auto last = whole_number(header);
    if (!last)
      return http->refuse(bad_request("Last-Event-ID must be the id of an event, or 0"));
    const bool is_ours = *last >= origin && *last <= new_event_origin();
    watch.after = EventId{is_ours ? *last - origin : 0};
    restarted = !is_ours && *last != 0;
  }
  http->open_stream();
  if (restarted) {
    auto gap = to_json(own_event(request.room, {}, {}, event::Missed{0}));
    http->write({event_frame("missed", gap.add("restarted", true).take(), origin)});
  }
  relay_events(request, std::move(watch), origin);
}

} // namespace

void relay_events(const Request& request, WatchRequest watch, std::uint64_t origin) {
  const auto& http = request.http;
  if (http->over())
    return;
  const auto frames = request.node.event_sources.frames_of(watch.room, origin);
  http->hold(frames);
  watch.on_events = [http, weak = std::weak_ptr{frames}](const std::vector<Event>& events,
                                                         std::function<void()> more) {
    const bool alone = weak.use_count() == 1;
    if (const auto source = weak.lock(); source && !http->over())
      http->attempt([&] { write_events(*http, *source, alone, events, std::move(more)); });
  };
  request.cancel_when_gone(request.node.host.watch(
      std::move(watch), [http](const Result<void>&) { http->end_stream(); }));
}

std::string event_frame(std::string_view type, std::string_view json, std::uint64_t id) {
  return id == 0 ? fmt::format("event: {}\ndata: {}\n\n", type, json)
                 : fmt::format("id: {}\nevent: {}\ndata: {}\n\n", id, type, json);
}

std::string event_frame(const Event& event, std::uint64_t id) {
  return event_frame(name_of(event.body), to_json(event).take(), id);
}

Event own_event(const RoomId& room, Generation generation, TurnId turn, EventBody body) {
  return {{}, room, generation, turn, std::chrono::system_clock::now(), std::move(body)};
}

void stream_room_events(Request& request) {
  stream_events(request, request.room, request.node.rooms.find(request.room)->event_origin);
}

void stream_all_events(Request& request) {
  stream_events(request, std::nullopt, request.node.event_origin);
}

} // namespace roomhost::serve
