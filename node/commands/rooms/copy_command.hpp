#pragma once

#include <roomhost/node/commands/rooms/node_client.hpp>

namespace roomhost {

/// `rooms cp`. One of the two is `ROOM:PATH`, and the other a path here, or `-`.
Result<void> copy_files(NodeClient& node, const std::string& source,
                        const std::string& destination);

} // namespace roomhost
