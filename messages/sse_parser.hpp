#pragma once

#include <roomhost/messages/ids.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace roomhost {

class SseConsumer {
public:
  virtual ~SseConsumer() = default;

  /// More of the current event's data. Its lines arrive joined by `\n`.
  virtual void on_data(std::string_view piece) = 0;
  /// Ends an event that had a `data` field, even an empty one.
  virtual void on_event(std::string_view type) = 0;
};

/// Reads one stream of server-sent events, cut anywhere. It hands data on as it comes and keeps
/// none, so its memory is bounded whatever the stream holds.
class SseParser {
public:
  /// A longer event type is cut. A longer id counts as no id.
  static constexpr std::size_t longest_value = 1024;

  /// A stream that resumes another starts with that one's last id.
  explicit SseParser(std::string last_event_id = {})
      : id_{last_event_id}, last_event_id_{std::move(last_event_id)} {}

  void feed(std::string_view bytes, SseConsumer& consumer);

  /// As of the last complete event.
  const std::string& last_event_id() const { return last_event_id_; }
  /// How long the server wants a client to wait before it reconnects.
  std::optional<Millis> retry() const { return retry_; }

private:
  enum class Place { name, after_colon, value };

  void take(std::string_view part, SseConsumer& consumer);
  void end_name();
  void begin_value(SseConsumer& consumer);
  void end_line(SseConsumer& consumer);
  void end_field();
  void end_event(SseConsumer& consumer);

  Place place_ = Place::name;
  bool first_line_ = true;
  bool after_carriage_return_ = false;
  bool has_data_ = false;
  std::string name_;
  std::string value_;
  std::string type_;
  std::string id_;
  std::string last_event_id_;
  std::optional<Millis> retry_;
};

} // namespace roomhost
