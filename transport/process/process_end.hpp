#pragma once

#include <roomhost/transport/channel.hpp>
#include <roomhost/transport/guard/protocol.hpp>

#include <string>

namespace roomhost {

/// Follows the words for a sandbox that `bwrap` gave up on.
inline constexpr std::string_view pointer_to_doctor = " (`roomhost doctor` names the cure)";

/// How a launched program ended, or why it never began.
struct ProcessEnd {
  ChannelEnded reason;
  /// It exited with status 0.
  bool succeeded = false;
};

/// All that may be said about a launch: never its arguments or its environment.
struct ProcessLabel {
  std::string command;
  std::string folder;
  bool sandboxed = false;
};

ProcessEnd could_not_start(const std::string& why,
                           ChannelEnded::Cause cause = ChannelEnded::Cause::other);

/// Puts a guard's report into words.
ProcessEnd describe_end(guard::Report report, const ProcessLabel& label);

} // namespace roomhost
