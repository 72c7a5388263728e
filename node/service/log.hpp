#pragma once

#include <roomhost/messages/event.hpp>
#include <roomhost/node/service/stderr_sink.hpp>

namespace roomhost::serve {

enum class LogLevel { debug, info, warn, error };
enum class LogFormat { text, json };

/// The node's log, on stderr. Every line names a room and a generation, or says that it has none.
/// It never holds what a model, a user or a tool said. A reader that stalls loses the oldest lines,
/// and never holds up the node.
class Log {
public:
  Log(LogFormat format, LogLevel least) : format_{format}, least_{least} {}

  void note(LogLevel level, std::string_view message, const RoomId& room = {},
            Generation generation = {});
  void record(const Event& event);

private:
  LogFormat format_;
  LogLevel least_;
  StderrSink sink_;
};

} // namespace roomhost::serve
