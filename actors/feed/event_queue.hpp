#pragma once

#include <roomhost/messages/event.hpp>

#include <list>
#include <memory>

namespace roomhost {

struct FeedEntry {
  Event event;
  /// Tool names were off when it was reported.
  bool hidden = false;
};

/// The newest events, up to a number and a size. It counts those that it had to drop.
class EventQueue {
public:
  using Entry = std::shared_ptr<const FeedEntry>;

  EventQueue(std::size_t max_events, std::size_t max_bytes)
      : max_events_{max_events}, max_bytes_{max_bytes} {}

  void push(Entry entry);
  void add_missed(std::uint64_t count) { missed_ += count; }
  void clear() { *this = EventQueue{max_events_, max_bytes_}; }

  bool empty() const { return entries_.empty() && missed_ == 0; }
  std::uint64_t missed() const { return missed_; }
  const std::list<Entry>& entries() const { return entries_; }

private:
  std::size_t max_events_;
  std::size_t max_bytes_;
  std::list<Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t missed_ = 0;
};

} // namespace roomhost
