#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/messages/tracer.hpp>
#include <roomhost/node/service/metrics.hpp>

#include <future>
#include <thread>

namespace roomhost::serve {
class Log;
} // namespace roomhost::serve

namespace roomhost::tracing {

struct Settings;

/// Sends spans to a collector over OTLP/HTTP. It has a thread of its own, so that no room waits for
/// a collector or for compression, and so that it can outlast the node's loop.
class Exporter {
public:
  /// Null unless the `OTEL_*` variables ask for one. The log outlives it.
  static std::unique_ptr<Exporter> from(const Environment& environment, serve::Log& log);

  Exporter(Settings settings, const Environment& environment, serve::Log& log);
  /// Sends what is left, if the collector takes that soon.
  ~Exporter();
  Exporter(const Exporter&) = delete;
  Exporter& operator=(const Exporter&) = delete;

  /// It may outlive this, and its spans then go nowhere.
  const std::shared_ptr<const Tracer>& tracer() const { return tracer_; }
  serve::SpanCounts counts() const;

private:
  class Sender;

  std::weak_ptr<Sender> sender_;
  std::shared_ptr<const Tracer> tracer_;
  std::future<void> ended_;
  std::thread thread_;
};

} // namespace roomhost::tracing
