#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/system_world.hpp>

#include "support/files.hpp"

#include <boost/asio/io_context.hpp>

#include <deque>

namespace roomhost::test {

/// Long enough for a machine under any load. Only a test that fails waits for it.
inline constexpr Millis rig_timeout = std::chrono::seconds{60};

/// The system's world, on a loop that runs only while the test waits for something.
class WorldRig {
public:
  explicit WorldRig(const std::function<void(HostContext&)>& adjust = {},
                    std::shared_ptr<Ledger> ledger = nullptr);
  /// Runs the loop until it has no work, which is when every tree is reaped.
  ~WorldRig();

  /// Throws if `reached` can no longer come true.
  void run_until(const std::function<bool()>& reached);
  /// Whether the loop ran out of work.
  bool run_out();

  /// Starts an operation, and yields its result.
  template <class T, class Start>
  Result<T> await(Start start) {
    std::optional<Result<T>> result;
    start([&](Result<T> given) { result = std::move(given); });
    run_until([&] { return result.has_value(); });
    return std::move(*result);
  }

  Result<std::shared_ptr<Claim>> claim(const std::filesystem::path& workspace,
                                       bool exclusive = true);
  void release(Claim& claim);
  Result<void> close(Resource& resource, Millis timeout = rig_timeout / 2);

  /// A shell script that runs in `folder`, with nothing in its environment but `PATH`.
  ProcessSpec script(std::string text) const;

  TempDir folder;
  boost::asio::io_context loop;
  std::shared_ptr<World> world;
};

/// A launched process, and all that it has said.
class RigPeer {
public:
  RigPeer(WorldRig& rig, ProcessSpec process, LaunchContext launch_context = {},
          ChannelOptions options = {.max_message_bytes = 2 * mib});
  RigPeer(const RigPeer&) = delete;
  RigPeer& operator=(const RigPeer&) = delete;

  Incoming next();
  /// Throws, with the reason, if the channel ended instead.
  Json next_json();
  std::string next_text() { return std::string{next_json().text()}; }
  /// The next line, which is a number.
  pid_t next_pid() { return static_cast<pid_t>(next_json().integer().value()); }
  /// Skips to the end.
  ChannelEnded ending();

  void send(std::string text) const { channel->send({.text = std::move(text)}); }
  Result<void> close(Millis timeout = rig_timeout / 2) { return rig_.close(*channel, timeout); }

  std::deque<Incoming> arrived;
  int batches = 0;
  bool resumes = true;
  std::shared_ptr<Channel> channel;

private:
  WorldRig& rig_;
};

/// Whether there is such a process, even as a zombie.
bool process_exists(pid_t process);

/// One process, which a later one with the same id cannot be mistaken for.
class WatchedProcess {
public:
  explicit WatchedProcess(pid_t process);
  /// Whether it is dead, or dies within `wait`.
  bool dies(Millis wait = rig_timeout) const;

private:
  Descriptor pidfd_;
};

std::size_t open_descriptor_count();

} // namespace roomhost::test
