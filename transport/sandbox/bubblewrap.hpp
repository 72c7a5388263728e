#pragma once

#include <roomhost/transport/world.hpp>

namespace roomhost {

/// The `bwrap` process that confines `process` as `launch_context` asks. It runs the guard's
/// program inside, which gets `process` from the guard outside, so it holds nothing of `process`
/// but the path of its home. This blocks.
Result<ProcessSpec> bubblewrap_process(const HostContext& host_context, const ProcessSpec& process,
                                       const LaunchContext& launch_context, bool measured);

} // namespace roomhost
