#pragma once

#include <memory>

namespace spdlog::sinks {
class sink;
} // namespace spdlog::sinks

namespace roomhost::serve {

/// Writes lines to stderr from a thread of its own, many at a time when they come fast. It never
/// waits for the reader: past a limit, the oldest lines are lost. Destroying it writes what is
/// left, if the reader takes that soon.
std::shared_ptr<spdlog::sinks::sink> make_stderr_sink();

} // namespace roomhost::serve
