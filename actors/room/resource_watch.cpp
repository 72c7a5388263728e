#include <roomhost/actors/room/resource_watch.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr Millis shortest_disk_pause{2000};
/// So that a large workspace is walked for at most a twentieth of the time.
constexpr int disk_pause_factor = 20;

} // namespace

void ResourceWatch::begin(const std::filesystem::path& workspace) {
  workspace_ = workspace;
  if (limits_.disk_bytes > 0)
    measure_disk();
}

void ResourceWatch::measure_disk() {
  std::vector folders{workspace_};
  if (!room_.world->host_context().state_dir.empty())
    folders.push_back(room_.folder());
  room_.world->measure_disk(folders, limits_.disk_bytes,
                            room_.actor.mailer<msg::DiskMeasured>(start_));
}

void ResourceWatch::watch(LaunchContext& launch_context) const {
  if (!limits_trees())
    return;
  launch_context.on_measured = room_.actor.mailer<msg::TreeMeasured>(start_);
  launch_context.memory_limit = limits_.memory_bytes;
  launch_context.process_limit = limits_.processes;
}

ResourceUse ResourceWatch::use() const {
  if (!limits_trees())
    return {.disk_bytes = disk_bytes_};
  TreeUse all;
  for (const auto& [id, tree] : trees_) {
    all.memory_bytes += tree.memory_bytes;
    all.processes += tree.processes;
  }
  return {all.memory_bytes, all.processes, disk_bytes_};
}

std::optional<Error> ResourceWatch::on(const msg::TreeMeasured& measured) {
  if (measured.start != start_)
    return std::nullopt;
  if (measured.use.processes > 0)
    trees_[measured.use.tree] = measured.use;
  else
    trees_.erase(measured.use.tree);
  const auto used = use();
  const auto memory =
      check(used.memory_bytes.value_or(0), &Limits::memory_bytes, "bytes of memory");
  return memory ? memory : check(used.processes.value_or(0), &Limits::processes, "processes");
}

std::optional<Error> ResourceWatch::on(const msg::DiskMeasured& measured) {
  if (measured.start != start_)
    return std::nullopt;
  const auto took = measured.use ? measured.use->took : Millis{0};
  next_measure_.start(std::max(shortest_disk_pause, took * disk_pause_factor),
                      [this] { measure_disk(); });
  if (measured.use) {
    disk_bytes_ = measured.use->bytes;
    return check(*disk_bytes_, &Limits::disk_bytes, "bytes of disk");
  }
  const auto& cause = measured.use.error();
  if (cause.retryable)
    return std::nullopt;
  // Otherwise what cannot be measured would be a way past the limit.
  return over_limit(Errc::limit_exceeded, "the room's disk cannot be measured: " + cause.detail,
                    limits_, &Limits::disk_bytes);
}

std::optional<Error> ResourceWatch::check(std::size_t used, std::size_t Limits::*limit,
                                          std::string_view what) const {
  if (limits_.*limit == 0 || used <= limits_.*limit)
    return std::nullopt;
  return over_limit(Errc::limit_exceeded, fmt::format("the room uses at least {} {}", used, what),
                    limits_, limit);
}

} // namespace roomhost
