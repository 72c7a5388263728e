#pragma once

#include <boost/system/error_code.hpp>

#include <memory>

namespace roomhost {

/// Lets an object that lives on the loop's thread be destroyed while it still has waits pending.
class Lifetime {
public:
  /// The handler of a wait: it calls `action`, unless the wait was cancelled or this is gone.
  template <class Action>
  auto while_alive(Action action) const {
    return [alive = std::weak_ptr{token_}, action](const boost::system::error_code& error) {
      if (!error && !alive.expired())
        action();
    };
  }

private:
  std::shared_ptr<const bool> token_ = std::make_shared<const bool>();
};

} // namespace roomhost
