#pragma once

#include <roomhost/messages/sse_parser.hpp>
#include <roomhost/transport/http/http_message.hpp>

namespace roomhost {

/// Where an event stream left off, and when to ask for it again.
class Reconnection {
public:
  /// A parser for the next stream.
  SseParser parser() const { return SseParser{last_event_id_}; }
  void stamp(HttpRequest& request) const;
  bool resumable() const { return !last_event_id_.empty(); }
  void forget_place() { last_event_id_.clear(); }

  void note_stream(const SseParser& parser, Millis lasted);
  void note_failure() { ++fruitless_; }

  /// How many attempts in a row have failed, or ended soon with nothing new.
  int fruitless() const { return fruitless_; }
  /// What the server asked for, within reason, or more after fruitless attempts.
  Millis delay() const;

private:
  std::string last_event_id_;
  Millis retry_{0};
  int fruitless_ = 0;
};

} // namespace roomhost
