#pragma once

#include <roomhost/transport/process/process_tree.hpp>

namespace roomhost {

/// Does `World::clone`, with the `git` on this process's `PATH`. Folders are changed on `pool`.
std::shared_ptr<Resource> clone_repository(std::shared_ptr<Launcher> launcher,
                                           std::shared_ptr<BlockingPool> pool,
                                           const RepositorySpec& repository,
                                           std::shared_ptr<Claim> claim, Handler<void> done);

} // namespace roomhost
