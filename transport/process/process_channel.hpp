#pragma once

#include <roomhost/transport/world.hpp>

namespace roomhost {

struct Launcher;

/// Does `World::launch`.
std::shared_ptr<Channel> launch_process(std::shared_ptr<Launcher> launcher, ProcessSpec process,
                                        LaunchContext launch_context, ChannelOptions options,
                                        ChannelSink sink);

} // namespace roomhost
