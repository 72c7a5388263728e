#include <roomhost/actors/feed/event_queue.hpp>

#include <roomhost/messages/overloaded.hpp>

namespace roomhost {
namespace {

/// Only the agent's text can make an event large.
std::size_t text_bytes(const FeedEntry& entry) {
  return std::visit(Overloaded{
                        [](const event::TurnText& text) { return text.delta.size(); },
                        [](const event::TurnEnded& ended) { return ended.outcome.text.size(); },
                        [](const Question& question) {
                          return question.title.size() + question.schema.size() +
                                 question.url.size();
                        },
                        [](const auto&) { return std::size_t{0}; },
                    },
                    entry.event.body);
}

} // namespace

void EventQueue::push(Entry entry) {
  bytes_ += text_bytes(*entry);
  entries_.push_back(std::move(entry));
  while (entries_.size() > 1 && (entries_.size() > max_events_ || bytes_ > max_bytes_)) {
    bytes_ -= text_bytes(*entries_.front());
    entries_.pop_front();
    ++missed_;
  }
}

} // namespace roomhost
