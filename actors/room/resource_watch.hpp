#pragma once

#include <roomhost/actors/room/context.hpp>
#include <roomhost/actors/world_messages.hpp>

namespace roomhost {

/// Holds one generation to its limits on memory, processes and disk.
class ResourceWatch {
public:
  ResourceWatch(RoomContext& room, StartId start, const Limits& limits)
      : room_{room}, start_{start}, limits_{limits} {}

  void begin(const std::filesystem::path& workspace);
  void stop() { next_measure_.stop(); }
  /// Has the trees that are launched with it measured.
  void watch(LaunchContext& launch_context) const;

  ResourceUse use() const;

  /// Each gives the error if a limit is now passed.
  std::optional<Error> on(const msg::TreeMeasured& measured);
  std::optional<Error> on(const msg::DiskMeasured& measured);

private:
  bool limits_trees() const { return limits_.memory_bytes > 0 || limits_.processes > 0; }
  void measure_disk();
  std::optional<Error> check(std::size_t used, std::size_t Limits::*limit,
                             std::string_view what) const;

  RoomContext& room_;
  StartId start_;
  const Limits& limits_;
  std::filesystem::path workspace_;
  std::map<TreeId, TreeUse> trees_;
  std::optional<std::size_t> disk_bytes_;
  Timer next_measure_{room_.actor};
};

} // namespace roomhost
