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
  // A batch joins the queue only with a span in it, since encoding may fail.
  Batch next;
  const bool begins = batches_.empty() || is_full(batches_.back());
  auto& spans = begins ? next.spans : batches_.back().spans;
  const auto before = spans.size();
  if (begins)
    spans.reserve(usual_bytes_);
  encoder_->encode(spans, span);
  const auto added = spans.size() - before;
  if (begins)
    batches_.emplace_back(std::move(next)).due = Clock::now() + batching_.delay;
  auto& batch = batches_.back();
  bytes_ += added;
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
  usual_bytes_ = batch.spans.size();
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
