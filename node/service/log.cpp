#include <roomhost/node/service/log.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/service/stderr_sink.hpp>

#include <spdlog/logger.h>

#include <algorithm>
#include <array>

namespace roomhost::serve {
namespace {

constexpr std::size_t usual_line_bytes = 200;

std::string_view unquoted(JsonView text) {
  return text.text().substr(1, text.text().size() - 2);
}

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
bool is_left_out(const JsonMember& field) {
  static constexpr std::array<std::string_view, 5> keys{"url", "text", "title", "options",
                                                        "schema"};
  return std::find(keys.begin(), keys.end(), unquoted(field.key)) != keys.end() ||
         field.value["arguments"].present();
}

/// `key=value`, with quotes only where a value needs them.
void append_plain(std::string& line, const JsonMember& field) {
  const auto text = field.value.text();
  const bool bare = field.value.is_string() && text.size() > 2 &&
                    std::none_of(text.begin(), text.end(),
                                 [](char c) { return c == ' ' || c == '\\' || c == '='; });
  line.append(" ").append(unquoted(field.key)).append("=");
  line.append(bare ? unquoted(field.value) : field.value.text());
}

} // namespace

Log::Log(LogFormat format, LogLevel least) : format_{format}, least_{least} {
  logger_ = std::make_shared<spdlog::logger>("roomhost", make_stderr_sink());
  logger_->set_level(spdlog::level::debug);
  logger_->set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l",%v})"
                                                 : "%Y-%m-%dT%T.%eZ %-7l %v",
                       spdlog::pattern_time_type::utc);
}

Log::~Log() = default;

void Log::note(LogLevel level, std::string_view message, const RoomId& room,
               Generation generation) {
  if (level >= least_)
    write(level, std::chrono::system_clock::now(), room, generation,
          JsonObject{}.add("type", "node").add("message", message).take());
}

void Log::record(const Event& event) {
  if (const auto level = level_of(event.body); level && *level >= least_)
    write(*level, event.time, event.room, event.generation, what_happened(event).take());
}

void Log::write(LogLevel level, std::chrono::system_clock::time_point time, const RoomId& room,
                Generation generation, std::string fields) {
  const bool json = format_ == LogFormat::json;
  std::string line;
  line.reserve(usual_line_bytes);
  // A room's id needs no escaping.
  if (json)
    line.append(R"("room":)").append(room.value.empty() ? "null" : '"' + room.value + '"');
  else
    line.append("room=").append(room.value.empty() ? "-" : room.value);
  line.append(json ? R"(,"generation":)" : " generation=").append(std::to_string(generation.value));
  for (const auto& field : JsonView{fields}.members()) {
    if (is_left_out(field))
      continue;
    if (json)
      line.append(",").append(field.key.text()).append(":").append(field.value.text());
    else
      append_plain(line, field);
  }
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  logger_->log(time, {}, levels.at(static_cast<std::size_t>(level)), printable(line));
}

} // namespace roomhost::serve
