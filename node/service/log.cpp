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
bool is_left_out(std::string_view key) {
  return key == "url" || key == "text" || key == "title" || key == "options" || key == "schema";
}

/// It needs no escape in either format.
bool is_word(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\\' && c != '=';
  });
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
             room.value.empty() ? "null" : '"' + printable(room.value) + '"');
    else
      append(text_, rfc3339(time), " ", name, padding.substr(name.size()),
             " room=", room.value.empty() ? "-" : printable(room.value));
    add("generation", generation);
  }

  template <class Value>
  LogLine& add(std::string_view key, const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      begin_field(key);
      append_json(text_, value);
    } else if (is_left_out(key)) {
      return *this;
    } else if constexpr (std::is_convertible_v<const Value&, std::string_view>) {
      is_word(value) ? add_word(key, value) : add_any(key, value);
    } else {
      add_any(key, value);
    }
    return *this;
  }

  template <class Tag>
  LogLine& add(std::string_view key, Serial<Tag> id) {
    return add(key, id.value);
  }

  template <class Value>
  LogLine& add(std::string_view key, const std::optional<Value>& value) {
    return value ? add(key, *value) : *this;
  }

  std::string_view finish() { return json_ ? text_ += '}' : text_; }

private:
  void begin_field(std::string_view key) {
    if (json_)
      append(text_, ",\"", key, "\":");
    else
      append(text_, " ", key, "=");
  }

  void add_word(std::string_view key, std::string_view word) {
    if (json_)
      append(text_, ",\"", key, "\":\"", word, "\"");
    else
      append(text_, " ", key, "=", word);
  }

  template <class Value>
  void add_any(std::string_view key, const Value& value) {
    std::string written;
    append_json(written, value);
    const JsonView json{written};
    // A model wrote a tool's arguments.
    if (json["arguments"].present())
      return;
    begin_field(key);
    text_ += printable(json_ ? json.text() : plain_text(json));
  }

  bool json_;
  std::string text_;
};

} // namespace

void Log::note(LogLevel level, std::string_view message, const RoomId& room,
               Generation generation) {
  if (level < least_)
    return;
  LogLine line{format_, level, std::chrono::system_clock::now(), room, generation};
  sink_.add(line.add("type", "node").add("message", message).finish());
}

void Log::record(const Event& event) {
  const auto level = level_of(event.body);
  if (!level || *level < least_)
    return;
  LogLine line{format_, *level, event.time, event.room, event.generation};
  add_details(line.add("type", name_of(event.body)), event);
  sink_.add(line.finish());
}

} // namespace roomhost::serve
