#include <roomhost/actors/feed/feed_entry.hpp>

#include <roomhost/messages/overloaded.hpp>

namespace roomhost {

FeedEntry::FeedEntry(Event&& event, bool hidden)
    : id_{event.id}, room_{std::move(event.room)}, generation_{event.generation}, turn_{event.turn},
      time_{event.time}, body_{packed(std::move(event.body))}, hidden_{hidden} {}

Event FeedEntry::event() const {
  return {id_, room_, generation_, turn_, time_, unpacked()};
}

std::size_t FeedEntry::text_bytes() const {
  const auto* shared = std::get_if<SharedBody>(&body_);
  if (shared == nullptr)
    return 0;
  return std::visit(Overloaded{
                        [](const event::TurnText& text) { return text.delta.size(); },
                        [](const event::TurnEnded& ended) { return ended.outcome.text.size(); },
                        [](const Question& question) {
                          return question.title.size() + question.schema.size() +
                                 question.url.size() +
                                 (question.tool ? question.tool->arguments.text().size() : 0);
                        },
                        [](const auto&) { return std::size_t{0}; },
                    },
                    **shared);
}

FeedEntry::Body FeedEntry::packed(EventBody&& body) {
  if (auto* started = std::get_if<event::CallStarted>(&body))
    return std::move(*started);
  if (auto* ended = std::get_if<event::CallEnded>(&body); ended != nullptr && !ended->error)
    return CallEndedWithoutError{ended->call, std::move(ended->tool), ended->outcome,
                                 ended->duration};
  return std::make_shared<const EventBody>(std::move(body));
}

EventBody FeedEntry::unpacked() const {
  return std::visit(
      Overloaded{
          [](const event::CallStarted& started) -> EventBody { return started; },
          [](const CallEndedWithoutError& ended) -> EventBody {
            return event::CallEnded{ended.call, ended.tool, ended.outcome, ended.duration};
          },
          [](const SharedBody& body) { return *body; },
      },
      body_);
}

} // namespace roomhost
