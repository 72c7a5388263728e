#include <roomhost/node/tracing/span_queue.hpp>

namespace roomhost::tracing {
namespace {

/// Spans with content are large, so their number is not bound enough.
constexpr std::size_t full_queue_bytes = 16 * mib;
constexpr std::size_t full_batch_bytes = 1 * mib;

} // namespace

bool SpanQueue::is_full(const Batch& batch) const {
  return batch.count >= batching_.batch_spans || batch.spans.size() >= full_batch_bytes;
}

bool SpanQueue::add(const Span& span) {
  const std::lock_guard lock{mutex_};
  if (spans_ >= batching_.queue_spans || bytes_ >= full_queue_bytes) {
    ++counts_.queue_full;
    return false;
  }
  // Aside, so that a lack of memory leaves no half of a span in a batch.
  encoded_.clear();
  encoder_->encode(encoded_, span);
  if (batches_.empty() || is_full(batches_.back()))
    batches_.push_back({Clock::now() + batching_.delay});
  auto& batch = batches_.back();
  batch.spans += encoded_;
  bytes_ += encoded_.size();
  ++spans_;
  ++batch.count;
  if (is_full(batch))
    batch.due = {};
  return batches_.size() == 1 && (batch.count == 1 || is_full(batch));
}

std::optional<SpanQueue::Clock::time_point> SpanQueue::next_due() const {
  const std::lock_guard lock{mutex_};
  return batches_.empty() ? std::nullopt : std::optional{batches_.front().due};
}

SpanQueue::Batch SpanQueue::take() {
  const std::lock_guard lock{mutex_};
  auto batch = std::move(batches_.front());
  batches_.pop_front();
  spans_ -= batch.count;
  bytes_ -= batch.spans.size();
  return batch;
}

void SpanQueue::count_outcome(std::size_t exported, std::size_t failed) {
  const std::lock_guard lock{mutex_};
  counts_.exported += exported;
  counts_.export_failed += failed;
}

serve::SpanCounts SpanQueue::counts() const {
  const std::lock_guard lock{mutex_};
  return counts_;
}

} // namespace roomhost::tracing
