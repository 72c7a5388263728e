#pragma once

#include <roomhost/transport/world.hpp>

namespace roomhost {

struct Launcher;

/// Does `World::launch`.
std::shared_ptr<Channel> launch_process(std::shared_ptr<Launcher> launcher, ProcessSpec process,
                                        Tenancy tenancy, ChannelOptions options, ChannelSink sink);

} // namespace roomhost
