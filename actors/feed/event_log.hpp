#pragma once

#include <roomhost/actors/feed/feed_entry.hpp>

#include <deque>

namespace roomhost {

/// A feed's newest events. Their ids have no gap.
class EventLog {
public:
  /// It begins after that event.
  explicit EventLog(EventId last) : start_{last} {}

  /// The id before the oldest entry.
  EventId start() const { return start_; }
  EventId last() const { return {start_.value + entries_.size()}; }
  std::size_t size() const { return entries_.size(); }
  std::size_t text_bytes() const { return bytes_; }
  /// `id` is at least `start()`, and below `last()`.
  const FeedEntry& after(EventId id) const { return entries_[id.value - start_.value]; }

  void push(FeedEntry entry) { bytes_ += entries_.emplace_back(std::move(entry)).text_bytes(); }

  void drop_oldest() {
    bytes_ -= entries_.front().text_bytes();
    entries_.pop_front();
    ++start_;
  }

private:
  EventId start_;
  std::deque<FeedEntry> entries_;
  std::size_t bytes_ = 0;
};

} // namespace roomhost
