#pragma once

#include <memory>
#include <string_view>
#include <thread>

namespace roomhost::serve {

/// Writes lines to stderr from a thread of its own, many at a time when they come fast. It never
/// waits for the reader: past a limit, the oldest lines are lost. Any thread may use it.
class StderrSink {
public:
  StderrSink();
  /// Writes what is left, if the reader takes that soon.
  ~StderrSink();
  StderrSink(const StderrSink&) = delete;
  StderrSink& operator=(const StderrSink&) = delete;

  /// `line` has no line break.
  void add(std::string_view line);

private:
  class Backlog;

  std::shared_ptr<Backlog> backlog_;
  std::thread writer_;
};

} // namespace roomhost::serve
