#pragma once

#include <roomhost/messages/launch.hpp>

#include <functional>
#include <map>
#include <set>

namespace roomhost {

/// What a path with no link in it is to a sandbox.
enum class Place { shown, writable, hidden, forbidden };

/// What a sandbox must show besides, for a process to find its own program.
struct ProgramFiles {
  /// Files and folders, with no link in their paths.
  std::set<std::filesystem::path> paths;
  /// The links on the way to them, with where each leads in the end.
  std::map<std::filesystem::path, std::filesystem::path> links;
};

/// Follows the rule that docs/sandbox.md states. It reads nothing in a place that is writable or
/// forbidden, and what it cannot find is left for the launch to report. This blocks.
ProgramFiles program_files(const ProcessSpec& process,
                           const std::function<Place(const std::filesystem::path&)>& place_of);

} // namespace roomhost
