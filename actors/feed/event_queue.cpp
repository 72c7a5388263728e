#include <roomhost/actors/feed/event_queue.hpp>

namespace roomhost {

void EventQueue::push(FeedEntry entry) {
  bytes_ += entry.text_bytes();
  entries_.push_back(std::move(entry));
  while (entries_.size() > 1 && (entries_.size() > max_events_ || bytes_ > max_bytes_)) {
    bytes_ -= entries_.front().text_bytes();
    entries_.pop_front();
    ++missed_;
  }
}

void EventQueue::clear() {
  entries_.clear();
  bytes_ = 0;
  missed_ = 0;
}

} // namespace roomhost
