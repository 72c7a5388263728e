#pragma once

#include <roomhost/messages/event.hpp>

#include <memory>

namespace roomhost::serve {

struct RouteLabel {
  std::string method;
  std::string route;
};

/// What has become of the spans that ended.
struct SpanCounts {
  std::uint64_t exported = 0;
  std::uint64_t queue_full = 0;
  std::uint64_t export_failed = 0;
};

/// What is counted when the metrics are asked for.
struct Census {
  std::size_t rooms = 0;
  std::size_t connections = 0;
  std::size_t mcp_sessions = 0;
  StartQueueStatus starts;
  /// For each of `node.webhooks`.
  std::vector<std::size_t> pending_webhooks;
  SpanCounts spans;
};

/// No label takes a value that a user chose: there is no room, server or tool in any.
class Metrics {
public:
  /// A response is counted under its route's place in `routes`.
  explicit Metrics(std::vector<RouteLabel> routes);
  ~Metrics();

  void record(const Event& event);
  void record_response(std::size_t route, unsigned status, std::chrono::nanoseconds took);
  void record_reload(bool applied);
  /// `receiver` is its place in `node.webhooks`.
  void record_webhook(std::size_t receiver, bool delivered);
  void record_webhooks_given_up(std::size_t count);

  /// In Prometheus's text format.
  std::string render(const Census& census);

private:
  struct Series;
  std::unique_ptr<Series> series_;
};

} // namespace roomhost::serve
