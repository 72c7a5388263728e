#pragma once

#include <roomhost/transport/channel.hpp>

#include <functional>
#include <vector>

namespace roomhost {

/// Hands what a channel has read to its sink, one batch for each `resume`. Only the loop's thread
/// may use it. The sink and the readers may call back into it.
class Inbox {
public:
  explicit Inbox(ChannelSink sink) : sink_{std::move(sink)} {}

  /// Adds to the next batch, even when there is no room. Nothing is taken after `ChannelEnded`.
  void add(Incoming item);
  /// Gives the batch to the sink, unless the sink still has the one before.
  void flush();
  /// `add`, then `flush`.
  void deliver(Incoming item);

  /// Whether nothing waits for the sink, so that a reader may read on.
  bool has_room() const { return batch_.empty(); }
  /// Calls `reader` when there is room, which may be at once.
  void when_room(std::function<void()> reader);

  void resume();

  /// Drops the sink and all that waits or comes later. There is then always room, and the readers
  /// that waited are called.
  void shut();

private:
  void wake_readers();

  ChannelSink sink_;
  std::vector<Incoming> batch_;
  std::vector<std::function<void()>> readers_;
  bool sink_ready_ = true;
  bool in_sink_ = false;
  bool accepting_ = true;
  bool shut_ = false;
};

} // namespace roomhost
