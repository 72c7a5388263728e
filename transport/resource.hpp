#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>

namespace roomhost {

/// Something in the outside world that a generation must close. Any thread may call it, and no call
/// blocks. Dropping the last handle ends it too, but nobody learns when.
class Resource {
public:
  virtual ~Resource() = default;

  /// One attempt, which takes at most `timeout`, also while the resource is still opening. Success
  /// means that it was seen to be gone. After `close_failed` it may be asked again. After
  /// `guard_lost` nothing more can be done.
  virtual void close(Millis timeout, Handler<void> done) = 0;
};

} // namespace roomhost
