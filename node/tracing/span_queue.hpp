#pragma once

#include <roomhost/node/service/metrics.hpp>
#include <roomhost/node/tracing/otlp.hpp>

#include <deque>
#include <mutex>

namespace roomhost::tracing {

/// The spans that wait for the collector, encoded and in batches. Any thread may use it.
class SpanQueue {
public:
  using Clock = std::chrono::steady_clock;

  struct Batch {
    Clock::time_point due;
    std::size_t count = 0;
    std::string spans;
  };

  SpanQueue(const Encoding& encoding, Batching batching)
      : encoder_{(encoding.protocol == Protocol::json ? json_encoder : protobuf_encoder)(encoding)},
        batching_{batching} {}

  const Encoder& encoder() const { return *encoder_; }

  /// A full queue drops it. Says whether a batch is now due sooner than it was.
  bool add(const Span& span);
  /// When the oldest batch is to leave, if there is one.
  std::optional<Clock::time_point> next_due() const;
  /// There must be one.
  Batch take();

  /// Of a batch that was taken.
  void count_outcome(std::size_t exported, std::size_t failed);
  serve::SpanCounts counts() const;

private:
  bool is_full(const Batch& batch) const;

  std::unique_ptr<const Encoder> encoder_;
  Batching batching_;

  mutable std::mutex mutex_;
  std::deque<Batch> batches_;
  std::size_t spans_ = 0;
  std::size_t bytes_ = 0;
  /// Of the batch that was taken last.
  std::size_t usual_bytes_ = 0;
  serve::SpanCounts counts_;
};

} // namespace roomhost::tracing
