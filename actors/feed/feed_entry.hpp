#pragma once

#include <roomhost/messages/event.hpp>

#include <memory>

namespace roomhost {

/// An event as a feed keeps it. Most are of calls, and those take neither an allocation nor the
/// space of the largest kind. Copies of any other share its body.
class FeedEntry {
public:
  FeedEntry(Event&& event, bool hidden);

  Event event() const;
  EventId id() const { return id_; }
  TurnId turn() const { return turn_; }
  /// Tool names were off when it was reported.
  bool hidden() const { return hidden_; }
  /// Only the agent's text can make an event large.
  std::size_t text_bytes() const;

private:
  struct CallEndedWithoutError {
    CallId call;
    std::string tool;
    CallOutcome outcome;
    std::chrono::microseconds duration;
  };
  using SharedBody = std::shared_ptr<const EventBody>;
  using Body = std::variant<event::CallStarted, CallEndedWithoutError, SharedBody>;

  static Body packed(EventBody&& body);
  EventBody unpacked() const;

  EventId id_;
  RoomId room_;
  Generation generation_;
  TurnId turn_;
  std::chrono::system_clock::time_point time_;
  Body body_;
  bool hidden_;
};

} // namespace roomhost
