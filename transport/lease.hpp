#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>
#include <roomhost/transport/guard/protocol.hpp>

#include <filesystem>
#include <memory>

namespace roomhost {

/// A machine's right to run its rooms, when other machines may take them over. Once it has run out,
/// their processes are dead, nothing is sent for them, and their files are left alone.
class Lease {
public:
  using Clock = guard::Clock;
  /// Gives a workspace up, and calls its argument when nothing more can be done about that.
  using Release = std::function<void(std::function<void()>)>;

  virtual ~Lease() = default;

  /// Any thread may ask. The other members are for the loop.
  virtual Clock::time_point deadline() const = 0;

  /// Calls `moved` whenever the deadline changes, for as long as the result is kept.
  virtual std::shared_ptr<void> follow(std::function<void()> moved) = 0;

  /// Takes a workspace, by its real path, from all machines. Fails with `workspace_busy`.
  virtual void claim(const std::filesystem::path& workspace, std::function<void(Error)> on_lost,
                     Handler<Release> done) = 0;
};

inline Error lease_lost() {
  return {Errc::unavailable, "the node lost its lease, and its rooms with it"};
}

/// To be asked at the last moment before an effect, since the process may be stopped at any time.
/// With no lease there is nothing to lose.
inline Result<void> check_lease(const Lease* lease) {
  if (lease != nullptr && Lease::Clock::now() >= lease->deadline())
    return lease_lost();
  return {};
}

} // namespace roomhost
