#pragma once

#include <roomhost/messages/functions.hpp>
#include <roomhost/transport/channel.hpp>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

/// Does `World::serve`. The functions run on the loop.
std::shared_ptr<Channel> serve_functions(boost::asio::io_context& loop, FunctionServer server,
                                         FunctionCall origin, ChannelOptions options,
                                         ChannelSink sink);

} // namespace roomhost
