#include <roomhost/node/service/log.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/event_fields.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <array>

namespace roomhost::serve {
namespace {

constexpr std::size_t usual_line_bytes = 200;

LogLevel level_unless(const std::optional<Error>& error, LogLevel level) {
  return error ? LogLevel::warn : level;
}

/// Nothing for an event that is never logged.
std::optional<LogLevel> level_of(const EventBody& body) {
  using Level = std::optional<LogLevel>;
  return std::visit(
      Overloaded{
          [](const event::RoomChanged& room) -> Level {
            return room.state == RoomState::stuck ? LogLevel::error
                                                  : level_unless(room.error, LogLevel::info);
          },
          [](const event::ServerChanged& server) -> Level {
            return level_unless(server.error, LogLevel::info);
          },
          [](const event::TurnEnded& turn) -> Level {
            return turn.outcome.status == TurnStatus::failed ? LogLevel::warn : LogLevel::info;
          },
          [](const event::CallEnded& call) -> Level {
            return level_unless(call.error, LogLevel::info);
          },
          [](const event::TurnText&) -> Level { return std::nullopt; },
          [](const event::CallStarted&) -> Level { return LogLevel::debug; },
          [](const Activity&) -> Level { return LogLevel::debug; },
          [](const event::Warning& warning) -> Level {
            return warning.error.code == Errc::internal ? LogLevel::error : LogLevel::warn;
          },
          [](const event::Missed&) -> Level { return LogLevel::warn; },
          [](const auto&) -> Level { return LogLevel::info; },
      },
      body);
}

/// What a model may have written.
bool is_left_out(std::string_view key, JsonView value) {
  return key == "url" || key == "text" || key == "title" || key == "options" || key == "schema" ||
         (value.is_object() && value["arguments"].present());
}

/// With quotes only where it needs them.
std::string_view plain_text(JsonView value) {
  const auto text = value.text();
  const bool bare = value.is_string() && text.size() > 2 &&
                    std::none_of(text.begin(), text.end(),
                                 [](char c) { return c == ' ' || c == '\\' || c == '='; });
  return bare ? text.substr(1, text.size() - 2) : text;
}

/// Writes one line, field by field. Neither a key nor a room's id needs escaping.
class LogLine {
public:
  LogLine(LogFormat format, LogLevel level, WallTime time, const RoomId& room,
          Generation generation)
      : json_{format == LogFormat::json} {
    static constexpr std::array<std::string_view, 4> levels{"debug", "info", "warning", "error"};
    constexpr std::string_view padding = "       ";
    const auto name = levels.at(static_cast<std::size_t>(level));
    text_.reserve(usual_line_bytes);
    if (json_)
      append(text_, R"({"time":")", rfc3339(time), R"(","level":")", name, R"(","room":)",
             room.value.empty() ? "null" : '"' + room.value + '"');
    else
      append(text_, rfc3339(time), " ", name, padding.substr(name.size()),
             " room=", room.value.empty() ? "-" : room.value);
    add("generation", generation);
  }

  template <class Value>
  LogLine& add(std::string_view key, const Value& value) {
    value_.clear();
    append_json(value_, value);
    add_field(key, JsonView{value_});
    return *this;
  }

  template <class Value>
  LogLine& add(std::string_view key, const std::optional<Value>& value) {
    return value ? add(key, *value) : *this;
  }

  std::string take() { return printable(json_ ? text_ += '}' : text_); }

private:
  void add_field(std::string_view key, JsonView value) {
    if (is_left_out(key, value))
      return;
    if (json_)
      append(text_, ",\"", key, "\":", value.text());
    else
      append(text_, " ", key, "=", plain_text(value));
  }

  bool json_;
  std::string text_;
  /// The last one, as JSON.
  std::string value_;
};

} // namespace

void Log::note(LogLevel level, std::string_view message, const RoomId& room,
               Generation generation) {
  if (level < least_)
    return;
  LogLine line{format_, level, std::chrono::system_clock::now(), room, generation};
  sink_.add(line.add("type", "node").add("message", message).take());
}

void Log::record(const Event& event) {
  const auto level = level_of(event.body);
  if (!level || *level < least_)
    return;
  LogLine line{format_, *level, event.time, event.room, event.generation};
  add_details(line.add("type", name_of(event.body)), event);
  sink_.add(line.take());
}

} // namespace roomhost::serve
