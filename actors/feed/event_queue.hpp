#pragma once

#include <roomhost/actors/feed/feed_entry.hpp>

#include <deque>

namespace roomhost {

/// The newest events, up to a number and a size. It counts those that it had to drop.
class EventQueue {
public:
  EventQueue(std::size_t max_events, std::size_t max_bytes)
      : max_events_{max_events}, max_bytes_{max_bytes} {}

  void push(FeedEntry entry);
  void add_missed(std::uint64_t count) { missed_ += count; }
  void clear();

  bool empty() const { return entries_.empty() && missed_ == 0; }
  std::uint64_t missed() const { return missed_; }
  const std::deque<FeedEntry>& entries() const { return entries_; }

private:
  std::size_t max_events_;
  std::size_t max_bytes_;
  std::deque<FeedEntry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t missed_ = 0;
};

} // namespace roomhost
