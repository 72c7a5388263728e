#pragma once

#include <roomhost/transport/world.hpp>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

/// As `World::serve_tools`: Streamable HTTP with a bearer token, on loopback. A `sealed` one does
/// not listen, and is reached through its `forward`.
Result<ToolEndpoint> open_tool_endpoint(boost::asio::io_context& loop, bool sealed,
                                        const ChannelOptions& options, ChannelSink sink);

} // namespace roomhost
