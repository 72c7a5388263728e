#pragma once

#include <roomhost/actors/feed/feed_entry.hpp>

#include <deque>

namespace roomhost {

/// A feed's newest events. Their ids have no gap.
class EventLog {
public:
  /// It begins after that event.
  explicit EventLog(EventId last) : start_{last}, last_{last} {}

  /// The id before the oldest entry.
  EventId start() const { return start_; }
  EventId last() const { return last_; }
  std::size_t size() const { return last_.value - start_.value; }
  std::size_t text_bytes() const { return bytes_; }
  /// `id` is at least `start()`, and below `last()`.
  const FeedEntry& after(EventId id) const { return entries_[id.value - start_.value]; }

  /// Gives the event the next id.
  const FeedEntry& push(Event&& event, bool hidden) {
    event.id = {last_.value + 1};
    const auto& entry = entries_.emplace_back(std::move(event), hidden);
    bytes_ += entry.text_bytes();
    ++last_;
    return entry;
  }

  void drop_oldest() {
    bytes_ -= entries_.front().text_bytes();
    entries_.pop_front();
    ++start_;
  }

private:
  EventId start_;
  EventId last_;
  std::deque<FeedEntry> entries_;
  std::size_t bytes_ = 0;
};

} // namespace roomhost
