#include <roomhost/node/serve/log.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/transport/blocked_signals.hpp>

#include <spdlog/async_logger.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <future>

#include <unistd.h>

namespace roomhost::serve {
namespace {

constexpr std::size_t lines_queued = 2048;

/// With a stream of its own: a stalled write would hold the lock of `stderr`, which exiting takes.
spdlog::sink_ptr stderr_sink() {
  using Sink = spdlog::sinks::stdout_sink_base<spdlog::details::console_nullmutex>;
  auto* stream = fdopen(STDERR_FILENO, "w");
  if (stream)
    std::setvbuf(stream, nullptr, _IONBF, 0);
  return std::make_shared<Sink>(stream ? stream : stderr);
}

LogLevel level_unless(const std::optional<Error>& error, LogLevel level) {
  return error ? LogLevel::warn : level;
}

/// Nothing for an event that is never logged.
std::optional<LogLevel> level_of(const EventBody& body) {
  using Level = std::optional<LogLevel>;
  return std::visit(Overloaded{
                        [](const event::RoomChanged& room) -> Level {
                          return room.state == RoomState::stuck
                                     ? LogLevel::error
                                     : level_unless(room.error, LogLevel::info);
                        },
                        [](const event::ServerChanged& server) -> Level {
                          return level_unless(server.error, LogLevel::info);
                        },
                        [](const event::TurnEnded& turn) -> Level {
                          return turn.outcome.status == TurnStatus::failed ? LogLevel::warn
                                                                           : LogLevel::info;
                        },
                        [](const event::CallEnded& call) -> Level {
                          return level_unless(call.error, LogLevel::info);
                        },
                        [](const event::TurnText&) -> Level { return std::nullopt; },
                        [](const event::CallStarted&) -> Level { return LogLevel::debug; },
                        [](const Activity&) -> Level { return LogLevel::debug; },
                        [](const event::Warning&) -> Level { return LogLevel::warn; },
                        [](const event::Missed&) -> Level { return LogLevel::warn; },
                        [](const auto&) -> Level { return LogLevel::info; },
                    },
                    body);
}

/// What a model may have written, and what every line has already.
bool is_left_out(JsonView key) {
  static constexpr std::array<std::string_view, 8> keys{"url",    "text", "title",      "options",
                                                        "schema", "room", "generation", "time"};
  return std::any_of(keys.begin(), keys.end(), [&](auto each) { return key.equals(each); });
}

/// `key=value`, with quotes only where a value needs them.
void append_plain(std::string& line, const JsonMember& field) {
  const auto unquoted = [](JsonView text) { return text.text().substr(1, text.text().size() - 2); };
  const bool bare = field.value.is_string() && field.value.text().size() > 2 &&
                    field.value.text().find_first_of(" \\=") == std::string_view::npos;
  line.append(" ").append(unquoted(field.key)).append("=");
  line.append(bare ? unquoted(field.value) : field.value.text());
}

} // namespace

Log::Log(LogFormat format, LogLevel least) : format_{format}, least_{least} {
  const auto inherited = BlockedSignals::all();
  writer_ = std::make_shared<spdlog::details::thread_pool>(lines_queued, 1);
  logger_ = std::make_shared<spdlog::async_logger>("roomhost", stderr_sink(), writer_,
                                                   spdlog::async_overflow_policy::overrun_oldest);
  logger_->set_level(spdlog::level::debug);
  logger_->set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l",%v})"
                                                 : "%Y-%m-%dT%T.%eZ %-7l %v",
                       spdlog::pattern_time_type::utc);
}

/// The writer's destructor waits for its last line, for ever if nobody reads stderr.
Log::~Log() {
  std::promise<void> drained;
  const auto done = drained.get_future();
  std::thread closer{[writer = std::move(writer_), drained = std::move(drained)]() mutable {
    writer = nullptr;
    drained.set_value();
  }};
  if (done.wait_for(std::chrono::seconds{2}) == std::future_status::ready)
    closer.join();
  else
    closer.detach();
}

void Log::note(LogLevel level, std::string_view message, const RoomId& room,
               Generation generation) {
  if (level >= least_)
    write(level, room, generation, JsonObject{}.add("type", "node").add("message", message).take());
}

void Log::record(const Event& event) {
  if (const auto level = level_of(event.body); level && *level >= least_)
    write(*level, event.room, event.generation, to_json(event).take());
}

void Log::write(LogLevel level, const RoomId& room, Generation generation, std::string fields) {
  const bool json = format_ == LogFormat::json;
  // A room's id needs no escaping.
  auto line =
      json ? fmt::format(R"("room":{},"generation":{})",
                         room.value.empty() ? "null" : '"' + room.value + '"', generation.value)
           : fmt::format("room={} generation={}", room.value.empty() ? "-" : room.value,
                         generation.value);
  for (const auto& field : JsonView{fields}.members()) {
    if (is_left_out(field.key))
      continue;
    if (json)
      line.append(",").append(field.key.text()).append(":").append(field.value.text());
    else
      append_plain(line, field);
  }
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  logger_->log(levels.at(static_cast<std::size_t>(level)), printable(line));
}

} // namespace roomhost::serve
