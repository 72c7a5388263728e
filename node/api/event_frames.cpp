#include <roomhost/node/api/event_frames.hpp>

#include <roomhost/actors/feed/name_gate.hpp>
#include <roomhost/node/api/event_stream.hpp>

namespace roomhost::serve {
namespace {

// A little more than a replay.
constexpr std::size_t frames_of_a_room = 320;
constexpr std::size_t frames_of_all_rooms = 20 * kib;
constexpr std::size_t most_frame_bytes = 8 * mib;

} // namespace

std::string EventFrames::encode(const Event& event) const {
  return event_frame(event, event.id ? origin_ + event.id.value : 0);
}

EventFrames::Frame EventFrames::shared(const Event& event) {
  // It is one stream's own, under the id of another event.
  if (std::holds_alternative<event::Missed>(event.body))
    return std::make_shared<const std::string>(encode(event));
  const bool names = shows_tool_names(event.body);
  if (const auto found = kept_.find(event.id); found != kept_.end()) {
    if (found->second.shows_tool_names == names)
      return found->second.frame;
    bytes_ -= found->second.frame->size();
    kept_.erase(found);
  }
  auto frame = std::make_shared<const std::string>(encode(event));
  kept_.emplace(event.id, Kept{frame, names});
  bytes_ += frame->size();
  while (kept_.size() > 1 && (kept_.size() > capacity_ || bytes_ > most_frame_bytes)) {
    bytes_ -= kept_.begin()->second.frame->size();
    kept_.erase(kept_.begin());
  }
  return frame;
}

std::shared_ptr<EventFrames> EventSources::frames_of(const std::optional<RoomId>& room,
                                                     std::uint64_t origin) {
  if (const auto found = sources_.find({room, origin}); found != sources_.end())
    if (auto frames = found->second.lock())
      return frames;
  std::erase_if(sources_, [](const auto& source) { return source.second.expired(); });
  auto frames =
      std::make_shared<EventFrames>(origin, room ? frames_of_a_room : frames_of_all_rooms);
  sources_[{room, origin}] = frames;
  return frames;
}

} // namespace roomhost::serve
