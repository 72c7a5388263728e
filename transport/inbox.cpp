#include <roomhost/transport/inbox.hpp>

#include <utility>

namespace roomhost {

void Inbox::add(Incoming item) {
  if (!accepting_)
    return;
  accepting_ = !std::holds_alternative<ChannelEnded>(item);
  batch_.push_back(std::move(item));
}

void Inbox::flush() {
  if (in_sink_)
    return;
  while (sink_ready_ && !batch_.empty()) {
    sink_ready_ = false;
    in_sink_ = true;
    sink_(std::exchange(batch_, {}));
    in_sink_ = false;
  }
  if (shut_)
    sink_ = nullptr;
  wake_readers();
}

void Inbox::deliver(Incoming item) {
  add(std::move(item));
  flush();
}

void Inbox::when_room(std::function<void()> reader) {
  if (has_room())
    reader();
  else
    readers_.push_back(std::move(reader));
}

void Inbox::resume() {
  sink_ready_ = true;
  flush();
}

void Inbox::shut() {
  shut_ = true;
  accepting_ = false;
  batch_.clear();
  flush();
}

void Inbox::wake_readers() {
  // One reader may fill the room, and then the others go on waiting.
  for (auto& reader : std::exchange(readers_, {}))
    when_room(std::move(reader));
}

} // namespace roomhost
