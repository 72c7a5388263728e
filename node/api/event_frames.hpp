#pragma once

#include <roomhost/messages/event.hpp>

#include <map>
#include <memory>

namespace roomhost::serve {

/// The encoded form of one source's newest events, for the streams that share that source. What a
/// stream gets is still the feed's decision: this only saves encoding it again.
class EventFrames {
public:
  using Frame = std::shared_ptr<const std::string>;

  /// Ids count on from `origin`. It keeps at most `capacity` frames.
  EventFrames(std::uint64_t origin, std::size_t capacity) : origin_{origin}, capacity_{capacity} {}

  std::string encode(const Event& event) const;
  /// The same bytes, and for the same event the same object.
  Frame shared(const Event& event);

private:
  struct Kept {
    Frame frame;
    /// An event loses them when `activity.toolNames` is switched off.
    bool shows_tool_names = false;
  };

  std::uint64_t origin_;
  std::size_t capacity_;
  std::map<EventId, Kept> kept_;
  std::size_t bytes_ = 0;
};

/// Finds the frames of a room, or of all rooms. They last for as long as a stream keeps them.
class EventSources {
public:
  std::shared_ptr<EventFrames> frames_of(const std::optional<RoomId>& room, std::uint64_t origin);

private:
  std::map<std::pair<std::optional<RoomId>, std::uint64_t>, std::weak_ptr<EventFrames>> sources_;
};

} // namespace roomhost::serve
