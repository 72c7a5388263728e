#pragma once

#include <roomhost/messages/event.hpp>

#include <memory>

namespace spdlog {
class logger;
} // namespace spdlog

namespace roomhost::serve {

enum class LogLevel { debug, info, warn, error };
enum class LogFormat { text, json };

/// The node's log, on stderr. Every line names a room and a generation, or says that it has none.
/// It never holds what a model, a user or a tool said. A reader that stalls loses the oldest lines,
/// and never holds up the node.
class Log {
public:
  Log(LogFormat format, LogLevel least);
  ~Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  void note(LogLevel level, std::string_view message, const RoomId& room = {},
            Generation generation = {});
  void record(const Event& event);

private:
  void write(LogLevel level, std::chrono::system_clock::time_point time, const RoomId& room,
             Generation generation, std::string fields);

  LogFormat format_;
  LogLevel least_;
  std::shared_ptr<spdlog::logger> logger_;
};

} // namespace roomhost::serve
