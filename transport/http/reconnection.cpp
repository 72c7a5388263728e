#include <roomhost/transport/http/reconnection.hpp>

#include <algorithm>

namespace roomhost {
namespace {

constexpr Millis shortest_reconnection_delay{100};
constexpr Millis longest_reconnection_delay{30'000};
/// A stream that was open for this long was in good order, and a proxy may have cut it.
constexpr Millis healthy_stream_life{5000};

} // namespace

void Reconnection::stamp(HttpRequest& request) const {
  if (resumable())
    request.set("Last-Event-ID", last_event_id_);
}

void Reconnection::note_stream(const SseParser& parser, Millis lasted) {
  const bool fruitful = parser.last_event_id() != last_event_id_ || lasted >= healthy_stream_life;
  fruitless_ = fruitful ? 0 : fruitless_ + 1;
  last_event_id_ = parser.last_event_id();
  retry_ = parser.retry().value_or(retry_);
}

Millis Reconnection::delay() const {
  const auto growing = shortest_reconnection_delay * (1 << std::min(fruitless_, 16));
  return std::min(std::max(retry_, growing), longest_reconnection_delay);
}

} // namespace roomhost
