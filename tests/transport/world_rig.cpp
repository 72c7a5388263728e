#include "world_rig.hpp"

#include <fmt/core.h>

#include <poll.h>
#include <sys/syscall.h>

namespace roomhost::test {

WorldRig::WorldRig(const std::function<void(HostContext&)>& adjust,
                   std::shared_ptr<Ledger> ledger) {
  HostContext host_context{{{"PATH", "/usr/bin:/bin"}}, folder / "state", default_guard()};
  if (adjust)
    adjust(host_context);
  world = make_system_world(loop, std::move(host_context), std::move(ledger));
}

WorldRig::~WorldRig() {
  run_out();
}

void WorldRig::run_until(const std::function<bool()>& reached) {
  const auto deadline = std::chrono::steady_clock::now() + rig_timeout;
  loop.restart();
  while (!reached())
    if (loop.run_one_until(deadline) == 0)
      throw std::runtime_error{loop.stopped() ? "the loop ran out of work" : "nothing happened"};
}

bool WorldRig::run_out() {
  loop.restart();
  loop.run_for(rig_timeout);
  return loop.stopped();
}

Result<std::shared_ptr<Claim>> WorldRig::claim(const std::filesystem::path& workspace,
                                               bool exclusive) {
  return await<std::shared_ptr<Claim>>([&](auto done) {
    world->claim({RoomId{"room"}, workspace, Generation{4}, exclusive}, done);
  });
}

void WorldRig::release(Claim& claim) {
  bool released = false;
  claim.release([&] { released = true; });
  run_until([&] { return released; });
}

Result<void> WorldRig::close(Resource& resource, Millis timeout) {
  return await<void>([&](auto done) { resource.close(timeout, done); });
}

ProcessSpec WorldRig::script(std::string text) const {
  return {{"sh", "-c", std::move(text)}, {{"PATH", "/usr/bin:/bin"}}, folder.path()};
}

RigPeer::RigPeer(WorldRig& rig, ProcessSpec process, LaunchContext launch_context,
                 ChannelOptions options)
    : rig_{rig} {
  channel = rig.world->launch(std::move(process), std::move(launch_context), std::move(options),
                              [this](std::vector<Incoming> batch) {
                                ++batches;
                                arrived.insert(arrived.end(), batch.begin(), batch.end());
                                if (resumes)
                                  channel->resume();
                              });
}

Incoming RigPeer::next() {
  rig_.run_until([&] { return !arrived.empty(); });
  auto first = std::move(arrived.front());
  arrived.pop_front();
  return first;
}

Json RigPeer::next_json() {
  const auto item = next();
  if (const auto* ended = std::get_if<ChannelEnded>(&item))
    throw std::runtime_error{"the peer " + ended->detail};
  return std::get<Json>(item);
}

ChannelEnded RigPeer::ending() {
  for (;;)
    if (const auto item = next(); std::holds_alternative<ChannelEnded>(item))
      return std::get<ChannelEnded>(item);
}

bool process_exists(pid_t process) {
  return std::filesystem::exists(fmt::format("/proc/{}", process));
}

WatchedProcess::WatchedProcess(pid_t process)
    : pidfd_{static_cast<int>(syscall(SYS_pidfd_open, process, 0))} {
  if (!pidfd_)
    throw std::system_error{errno, std::generic_category(), "pidfd_open"};
}

bool WatchedProcess::dies(Millis wait) const {
  pollfd exit{pidfd_.get(), POLLIN, 0};
  return poll(&exit, 1, static_cast<int>(wait.count())) == 1;
}

std::size_t open_descriptor_count() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
}

} // namespace roomhost::test
